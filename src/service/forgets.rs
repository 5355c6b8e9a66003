//! What a boundary dropped, and when a record was forgotten.
