//! The size of a request's body, gzipped or not.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::MultiGzDecoder;
use seamwatch_model::limits::BODY_BYTES;

use super::BatchError;

pub fn is_gzipped(bytes: &[u8]) -> bool {
    bytes.starts_with(&[0x1f, 0x8b])
}

/// Unpacks `body` if it is gzipped, and holds it to the size limit either way.
pub fn decompress(body: &[u8]) -> Result<Cow<'_, [u8]>, BatchError> {
    let mut plain = Cow::Borrowed(body);
    if is_gzipped(body) {
        let mut unpacked = Vec::new();
        MultiGzDecoder::new(body).take(BODY_BYTES as u64 + 1).read_to_end(&mut unpacked).map_err(
            |error| BatchError::NotJson(format!("the gzipped body is damaged: {error}")),
        )?;
        plain = unpacked.into();
    }
    if plain.len() > BODY_BYTES {
        let cause = format!("the body is over {} MiB once decompressed", BODY_BYTES >> 20);
        return Err(BatchError::TooLarge(format!("{cause}; send it in parts")));
    }
    Ok(plain)
}
