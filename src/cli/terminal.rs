//! Writing recorded text to a terminal.

use std::fmt::Display;
use std::io::{self, Write};

use console::style;

/// `text` on one line, with nothing in it that a terminal would act on.
pub fn harmless(text: impl Display) -> String {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let neutralise = |c: char| match c {
        _ if c.is_whitespace() => ' ',
        _ if c.is_control() || reorders(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    text.to_string().chars().map(neutralise).collect()
}

/// A line on standard error. Failing to write it is no reason to stop.
pub fn tell(message: impl Display) {
    let _ = writeln!(io::stderr(), "{}", harmless(message));
}

pub fn warn(message: impl Display) {
    let _ =
        writeln!(io::stderr(), "{} {}", style("warning:").for_stderr().yellow(), harmless(message));
}

pub fn complain(message: impl Display) {
    let _ = writeln!(io::stderr(), "{} {}", style("error:").for_stderr().red(), harmless(message));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_line_breaks_do_not_reach_the_terminal() {
        assert_eq!(harmless("a\x1b[2J\r\nb\u{9b}\u{202e}é"), "a\u{fffd}[2J  b\u{fffd}\u{fffd}é");
    }
}
