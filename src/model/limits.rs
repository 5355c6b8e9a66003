//! The limits on what a request may hold.

/// The size of a request body, before and after decompression.
pub const BODY_BYTES: usize = 32 << 20;
