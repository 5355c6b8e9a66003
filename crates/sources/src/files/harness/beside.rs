//! Reads a transcript that another goes on from.

use std::fs::File;
use std::path::Path;

use serde_json::Value;

use crate::files::{Records, unpack};

/// Damage is reported when the file is read for its own sake.
pub fn records(path: &Path) -> impl Iterator<Item = Value> + use<> {
    let text = File::open(path).and_then(unpack);
    let pieces = text.into_iter().flat_map(Records::new).map_while(Result::ok);
    pieces.filter_map(|piece| piece.record.ok())
}
