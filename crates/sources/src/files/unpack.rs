//! From the bytes of a file to its text.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use crate::events::is_gzipped;

const BUFFER_BYTES: usize = 64 << 10;

/// `file` as UTF-8, decompressed if its first bytes are those of gzip or zstd.
pub fn unpack<'a>(mut file: impl Read + 'a) -> io::Result<impl BufRead + 'a> {
    let mut magic = Vec::new();
    file.by_ref().take(4).read_to_end(&mut magic)?;
    let whole = Cursor::new(magic.clone()).chain(file);
    let plain: Box<dyn Read + 'a> = match compression(&magic) {
        Some(Compression::Gzip) => Box::new(MultiGzDecoder::new(whole)),
        Some(Compression::Zstd) => Box::new(zstd::Decoder::new(whole)?),
        None => Box::new(whole),
    };
    // Bytes that are not UTF-16 pass through unchecked, so that a damaged line costs no other.
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain);
    Ok(BufReader::with_capacity(BUFFER_BYTES, text))
}

/// Whether a file that starts with these four bytes is anything but its own text.
pub fn is_packed(head: &[u8]) -> bool {
    compression(head).is_some() || Encoding::for_bom(head).is_some_and(|(it, _)| it != UTF_8)
}

enum Compression {
    Gzip,
    Zstd,
}

fn compression(head: &[u8]) -> Option<Compression> {
    match head {
        _ if is_gzipped(head) => Some(Compression::Gzip),
        // The second is a skippable frame, which parallel compressors put first.
        [0x28, 0xb5, 0x2f, 0xfd] | [0x50..=0x5f, 0x2a, 0x4d, 0x18] => Some(Compression::Zstd),
        _ => None,
    }
}
