//! The block that a repair adds to the end of a summary.
//!
//! It is marked so that its words, which are the user's and the agent's own, are never taken for
//! claims of the summariser's.

const TAG: &str = "restored-context>";
const OPENING: &str = "\n\n<restored-context>\n";
const CLOSING: &str = "\n</restored-context>";

/// How many characters a block adds to its text.
pub const FRAME_CHARS: usize = OPENING.len() + CLOSING.len();

/// `text` as a block that nothing in it can open or close.
pub fn block(text: &str) -> String {
    [OPENING, &text.replace(TAG, "restored context>"), CLOSING].concat()
}

/// What the summariser wrote, and the blocks that follow it.
pub fn split(summary: &str) -> (&str, &str) {
    let mut written = summary;
    while let Some(before) = before_last_block(written) {
        written = before;
    }
    summary.split_at(written.len())
}

/// What comes before the block with which `summary` ends, if it ends with one. A framework may
/// have closed its own tags after it.
pub fn before_last_block(summary: &str) -> Option<&str> {
    // Few summaries have a block, and a search forwards is far quicker.
    let (rest, after) = summary.contains(TAG).then_some(summary)?.rsplit_once(CLOSING)?;
    let (before, _) = rest.rsplit_once(OPENING)?;
    let is_last = after.split_whitespace().all(|tag| tag.starts_with("</") && tag.ends_with('>'));
    is_last.then_some(before)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_blocks_at_the_end_are_set_apart() {
        let nested = block(&block("Inner."));
        let blocks = format!("{}{nested}\n</summary>\n", block("One."));
        assert_eq!(split(&format!("Draft. {blocks}")), ("Draft. ", &*blocks));

        let copied = format!("Draft.{}\nMore work.", block("One."));
        assert_eq!(split(&copied), (&*copied, ""));
    }
}
