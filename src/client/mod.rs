//! Talks to a server.
