//! The limits on what a request may hold. Each is set well above what real agents send.

use std::time::Duration;

use regex_automata::meta::Regex;

/// The size of a request body, before and after decompression.
pub const BODY_BYTES: usize = 32 << 20;
/// Events in a request. A barrier commits all the forgets of a compaction at once.
pub const EVENTS: usize = 200_000;
/// JSON values in a request. A tiny value takes many times its own size once it is parsed.
pub const REQUEST_VALUES: usize = 4_000_000;
/// JSON values in one event.
pub const EVENT_VALUES: usize = 500_000;
/// Levels of objects and arrays in one event.
pub const NESTING: usize = 64;
/// Messages in an OTLP request: its spans or log records, their attributes and so on.
pub const OTLP_MESSAGES: usize = 1_000_000;
/// How many problems a refusal lists, and how many fields the warnings name.
pub const PROBLEMS_LISTED: usize = 100;

/// A name or an id. Three of them still fit the 2,704 bytes of a PostgreSQL index key.
pub const NAME_BYTES: usize = 512;
/// A record's id, a checkpoint's ref or a term. It fits a PostgreSQL index key of 2,704 bytes.
pub const REFERENCE_BYTES: usize = 2 << 10;
/// A pin's text or rationale, a reason or a command, which a session's state may have to hold.
pub const NOTE_BYTES: usize = 64 << 10;
/// A message, a summary or a tool call's target.
pub const TEXT_BYTES: usize = 8 << 20;

/// Tool calls in a turn, and distinct tools in a fingerprint.
pub const TOOLS: usize = 2_000;
/// Distinct terms or labels in a field of a fingerprint, and dimensions of an embedding.
pub const TERMS: usize = 100_000;
/// Ids in a list of a memory reading. Together they may take [`TEXT_BYTES`].
pub const RECORD_IDS: usize = 250_000;
/// Cells in the digest of a memory store.
pub const DIGEST_CELLS: usize = 4_096;
/// Any count or weight. Millions of them can be added up in 63 bits.
pub const COUNT: u64 = 1_000_000_000_000;

/// Distinct `forbid` patterns in a request, since each has to be compiled.
pub const PATTERNS: usize = 256;
/// A `forbid` pattern as it is written.
pub const PATTERN_BYTES: usize = 4 << 10;
const COMPILED_PATTERN_BYTES: usize = 1 << 20;
/// What a compiled pattern may take besides, as it learns the calls that it is tried on.
pub const PATTERN_CACHE_BYTES: usize = 64 << 10;

/// How far ahead of the server's clock a timestamp may be. It covers any mistaken time zone.
pub const FUTURE: Duration = Duration::from_secs(24 * 60 * 60);

/// Compiles a pin's `forbid`, or says in one line, to follow the field's name, why it cannot be.
pub fn compile_forbid(pattern: &str) -> Result<Regex, String> {
    if pattern.len() > PATTERN_BYTES {
        return Err(format!("is longer than the limit of {PATTERN_BYTES} bytes"));
    }
    let limits = Regex::config()
        .nfa_size_limit(Some(COMPILED_PATTERN_BYTES))
        .hybrid_cache_capacity(PATTERN_CACHE_BYTES);
    Regex::builder().configure(limits).build(pattern).map_err(|error| match error.syntax_error() {
        // The lines before the last only draw the pattern with a caret under it.
        Some(error) => {
            let report = error.to_string();
            let cause = report.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("is not a valid regular expression: {cause}")
        }
        None => {
            "is too complex: use smaller repetition counts, or [a-z] in place of \\w".to_owned()
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ordinary_pattern_compiles() {
        let pattern = compile_forbid(r"(?i)^bash .*\bgit\s+push\s+\w+\s+(-f|--force)\b").unwrap();
        assert!(pattern.is_match("Bash git push origin --force"));
    }

    #[test]
    fn a_refused_pattern_names_its_cause_in_one_line() {
        let cause = |pattern: &str| compile_forbid(pattern).unwrap_err();
        assert_eq!(cause("rm (-rf"), "is not a valid regular expression: unclosed group");
        assert!(cause("push(?! --dry-run)").contains("look-around"));
        assert!(cause("((a{100}){100}){100}").starts_with("is too complex"));
        assert!(cause(&"a".repeat(PATTERN_BYTES + 1)).contains("4096 bytes"));
    }
}
