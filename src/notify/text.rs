//! Text that several kinds of receiver share.

use itertools::Itertools;
use seamwatch_model::alert::Alert;

use super::Message;

/// One line for the whole message.
pub fn headline(message: &Message) -> String {
    let first = &message.first.alert;
    if !message.is_group() {
        return first.title.clone();
    }
    let kinds = message.alerts().map(|alert| alert.kind).counts();
    let commonest = kinds.into_iter().sorted_by_key(|&(kind, count)| (usize::MAX - count, kind));
    let kinds = commonest.map(|(kind, count)| format!("{} ({count})", kind.headline())).join(", ");
    let version = match message.alerts().map(|alert| &alert.version).all_equal_value() {
        Ok(Some(version)) => format!(" at version {version}"),
        _ => String::new(),
    };
    let agents = match message.agent() {
        Some(agent) => agent.to_owned(),
        None => format!("{} agents", message.alerts().unique_by(|alert| &alert.agent).count()),
    };
    format!("{} alerts for {agents}{version}: {kinds}", message.count())
}

/// What stands, a finding to a line.
pub fn findings(alert: &Alert) -> String {
    alert.standing().map(|finding| format!("• {}", finding.message)).join("\n")
}

/// Joins as many whole pieces as fit in `limit` bytes, and marks a cut with an ellipsis. What
/// fits in bytes fits however a receiver counts characters.
pub fn fit<P: AsRef<str>>(pieces: impl Iterator<Item = P>, limit: usize) -> String {
    const MARK: &str = "…";
    let mut text = String::new();
    let mut cut = 0;
    for piece in pieces {
        text.push_str(piece.as_ref());
        if text.len() > limit {
            text.truncate(cut);
            return text + MARK;
        }
        if text.len() + MARK.len() <= limit {
            cut = text.len();
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_between_pieces_and_within_the_limit() {
        let cut = |text: &str, limit| fit(text.chars().map(String::from), limit);
        assert_eq!(cut("abcdef", 6), "abcdef");
        assert_eq!(cut("abcdefg", 6), "abc…");
        assert_eq!(cut("日本語の文", 10), "日本…");
        assert_eq!(fit(["a", "&amp;", "&amp;"].into_iter(), 8), "a…");
    }
}
