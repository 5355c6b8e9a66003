//! Turns alerts into the requests that each kind of receiver expects, and sends them.
