//! From the bytes of a body or a file to its text.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use seamwatch_model::limits::BODY_BYTES;

use super::BatchError;

const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];

/// Unpacks `body` if it is gzipped, and holds it to the size limit either way.
pub fn decompress(body: &[u8]) -> Result<Cow<'_, [u8]>, BatchError> {
    let too_large = |when: &str| {
        let mebibytes = BODY_BYTES >> 20;
        BatchError::TooLarge(format!("the body is over {mebibytes} MiB{when}; send it in parts"))
    };
    if body.len() > BODY_BYTES {
        return Err(too_large(""));
    }
    if !body.starts_with(&GZIP_MAGIC) {
        return Ok(body.into());
    }
    let mut plain = Vec::new();
    MultiGzDecoder::new(body)
        .take(BODY_BYTES as u64 + 1)
        .read_to_end(&mut plain)
        .map_err(|error| BatchError::NotJson(format!("the gzipped body is damaged: {error}")))?;
    if plain.len() > BODY_BYTES {
        return Err(too_large(" once decompressed"));
    }
    Ok(plain.into())
}

/// The encoding of text that starts with `head`.
///
/// JSON and TOML start with an ASCII character, so a zero byte gives UTF-16 away even without a mark.
pub fn sniff_encoding(head: &[u8]) -> &'static Encoding {
    match (Encoding::for_bom(head), head) {
        (Some((encoding, _)), _) => encoding,
        (None, [_, 0, ..]) => UTF_16LE,
        (None, [0, _, ..]) => UTF_16BE,
        (None, _) => UTF_8,
    }
}

/// Decodes UTF-8 or UTF-16. Any other encoding is refused, since a guess could garble names.
pub fn decode_text(bytes: &[u8]) -> Result<Cow<'_, str>, String> {
    if let [0, 0, ..] | [_, 0, 0, 0, ..] | [0xff, 0xfe, 0, 0, ..] = bytes {
        return Err("the text is UTF-32 or binary; save it as UTF-8".to_owned());
    }
    let encoding = sniff_encoding(bytes);
    match encoding.decode_with_bom_removal(bytes) {
        (text, false) => Ok(text),
        _ if encoding == UTF_8 => {
            let valid = &bytes[..Encoding::utf8_valid_up_to(bytes)];
            let line = memchr::memchr_iter(b'\n', valid).count() + 1;
            Err(format!("line {line} is not valid UTF-8; save the text as UTF-8"))
        }
        _ => Err(format!("the text starts as {} but is damaged or cut short", encoding.name())),
    }
}

/// `source` as UTF-8 with no byte-order mark. Bytes that are not UTF-16 pass through unchecked,
/// so that the caller can report a damaged line and read on.
pub fn utf8_reader<R: Read>(mut source: R) -> io::Result<impl Read + use<R>> {
    let mut head = Vec::new();
    source.by_ref().take(3).read_to_end(&mut head)?;
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(Some(sniff_encoding(&head)).filter(|&encoding| encoding != UTF_8))
        .utf8_passthru(true)
        .strip_bom(true)
        .build(Cursor::new(head).chain(source)))
}
