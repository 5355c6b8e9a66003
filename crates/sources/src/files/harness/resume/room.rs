//! Which tool outputs give way, so that a resumed session has room to work.

use seamwatch_model::text::clip;
use serde_json::{Value, json};

use super::Format;
use crate::files::harness::fields::{list, string, texts};

const TOKEN_BYTES: u64 = 4;
/// About what an image costs.
const IMAGE_BYTES: u64 = 1_500 * TOKEN_BYTES;
/// A session that has stayed smaller than this says nothing about the size of its context.
const SMALLEST_CONTEXT: u64 = 32_000;
/// The share of the context that the messages may fill. The system prompt and the tools come on top.
const PERCENT_FILLED: u64 = 40;
const PERCENT_CROWDED: u64 = 70;
/// Shorter outputs always stay. Refusals and the user's answers are among them.
const SHORT_BYTES: u64 = 1_000;
/// The start of an output says whether the call worked.
const CHARS_KEPT: usize = 200;
const CLEARED: &str = "[The rest of this output was cleared to make room.]";

/// What one record puts in the context.
pub struct Size {
    is_compaction: bool,
    /// What stays in any case.
    fixed_bytes: u64,
    /// What clearing its long outputs would free, and how many there are.
    output_bytes: u64,
    outputs: u64,
}

impl Size {
    /// It spoils `record`.
    pub fn of(record: &mut Value, format: &dyn Format) -> Self {
        let (mut output_bytes, mut outputs) = (0, 0);
        for output in format.outputs(record).into_iter().filter(|output| is_long(output)) {
            output_bytes += bytes(output);
            outputs += 1;
            clear(output);
        }
        Self {
            is_compaction: format.is_compaction(record),
            fixed_bytes: bytes(format.message(record)),
            output_bytes,
            outputs,
        }
    }
}

pub struct Room {
    /// For each record, whether its long outputs are cleared.
    pub clears: Vec<bool>,
    /// How many of those outputs were in the context.
    pub outputs_cleared: u64,
    pub is_crowded: bool,
}

impl Room {
    /// The newest outputs have the first claim on what the rest of the context leaves.
    pub fn share(sizes: &[Size], most_tokens: u64) -> Self {
        let percent = most_tokens.max(SMALLEST_CONTEXT).saturating_mul(TOKEN_BYTES) / 100;
        let start = sizes.iter().rposition(|size| size.is_compaction).unwrap_or(0);
        let fixed: u64 = sizes[start..].iter().map(|size| size.fixed_bytes).sum();

        let mut free = (percent * PERCENT_FILLED).saturating_sub(fixed);
        let mut clears = vec![false; sizes.len()];
        let mut outputs_cleared = 0;
        for (at, size) in sizes.iter().enumerate().rev() {
            match free.checked_sub(size.output_bytes) {
                Some(rest) => free = rest,
                None => {
                    clears[at] = true;
                    outputs_cleared += if at >= start { size.outputs } else { 0 };
                }
            }
        }
        Self { clears, outputs_cleared, is_crowded: fixed > percent * PERCENT_CROWDED }
    }
}

/// Leaves only the start of an output that is long. It is a string, or a list of blocks.
pub fn clear(output: &mut Value) {
    if !is_long(output) {
        return;
    }
    let start = clip(texts(output).next().unwrap_or_default(), CHARS_KEPT);
    let text = Value::from(format!("{start}\n{CLEARED}").trim_start());
    let kinds = list(output).iter().filter_map(|block| string(&block["type"]));
    *output = match kinds.map(|kind| kind.starts_with("input_")).next() {
        Some(true) => json!([{"type": "input_text", "text": text}]),
        Some(false) => json!([{"type": "text", "text": text}]),
        None => text,
    };
}

fn is_long(output: &Value) -> bool {
    bytes(output) > SHORT_BYTES
}

/// Signatures, ciphertext and the data of images are long, and are not read as text.
fn bytes(value: &Value) -> u64 {
    let is_read = |name: &str| {
        !["ignature", "encrypted", "metadata", "details"].iter().any(|part| name.contains(part))
    };
    match value {
        Value::String(text) => text.len() as u64,
        Value::Array(items) => items.iter().map(bytes).sum(),
        _ if string(&value["type"]).is_some_and(|kind| kind.ends_with("image")) => IMAGE_BYTES,
        Value::Object(fields) => {
            fields.iter().filter(|(name, _)| is_read(name)).map(|(_, field)| bytes(field)).sum()
        }
        _ => 0,
    }
}
