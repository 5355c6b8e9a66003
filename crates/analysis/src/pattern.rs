//! Regular expressions that are written in the source.

use regex::{Regex, RegexBuilder};

/// Compiles a literal pattern that ignores case and white space. Its word boundaries are ASCII,
/// since Unicode ones would send any text with an accent to a much slower engine.
pub fn pattern(source: &str) -> Regex {
    RegexBuilder::new(&source.replace(r"\b", r"(?-u:\b)"))
        .case_insensitive(true)
        .ignore_whitespace(true)
        .build()
        .expect("the pattern is a literal")
}
