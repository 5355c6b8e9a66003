//! How much memory a state takes, judged by its size when encoded. That way no part can be missed.

use std::io::{self, Write};

use serde::Serialize;

/// With pointers, spare capacity, indexes and the allocator's rounding, real sessions take nearly
/// three times what their data alone does.
const OVERHEAD: usize = 3;

pub fn of(state: &impl Serialize) -> usize {
    let mut count = ByteCount(0);
    // The sink cannot fail, and a state that cannot be encoded is reported when it is saved.
    let _ = rmp_serde::encode::write(&mut count, state);
    count.0 * OVERHEAD
}

struct ByteCount(usize);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
