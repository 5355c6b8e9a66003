//! Cuts text into words, and identifiers into the words that they are made of.

use itertools::Itertools;

/// Longer runs of letters are keys or encoded data.
const WORD_BYTES: usize = 32;

/// In lower case: `parseHTTPReply_v2` gives `parse`, `http`, `reply`, `v` and `2`.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|char: char| !char.is_alphanumeric())
        .flat_map(identifier_parts)
        .filter(|word| word.len() <= WORD_BYTES)
        .map(str::to_lowercase)
}

/// The paths, file names and names from code in `text`, which no paraphrase alters.
pub fn identifiers(text: &str) -> impl Iterator<Item = &str> {
    /// Shorter ones are mostly "e.g." and "and/or".
    const SHORTEST: usize = 7;

    let runs = text.split(|char: char| !char.is_alphanumeric() && !"_./-".contains(char));
    runs.map(|run| run.trim_matches(['.', '/', '-'])).filter(|run| {
        let has_hump =
            run.chars().tuple_windows().any(|(a, b)| a.is_lowercase() && b.is_uppercase());
        let is_joined =
            run.contains(['_', '.', '/']) && run.starts_with(|char: char| !char.is_numeric());
        run.len() >= SHORTEST && (has_hump || is_joined)
    })
}

fn identifier_parts(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let mut chars = rest.char_indices().peekable();
        let (_, mut previous) = chars.next()?;
        let mut end = rest.len();
        while let Some((at, char)) = chars.next() {
            let opens_word = chars.peek().is_some_and(|(_, next)| next.is_lowercase());
            if char.is_numeric() != previous.is_numeric()
                || char.is_uppercase() && (previous.is_lowercase() || opens_word)
                || is_ideograph(char)
                || is_ideograph(previous)
            {
                end = at;
                break;
            }
            previous = char;
        }
        rest.split_at_checked(end).map(|(part, after)| {
            rest = after;
            part
        })
    })
}

/// Chinese and Japanese put no spaces between words, so each character stands for one.
fn is_ideograph(char: char) -> bool {
    matches!(char, '\u{3040}'..='\u{9fff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_and_amounts_are_not_identifiers() {
        let text = "Pay 1500.00, e.g. by well-known means, and/or see `src/pay.rs` and maxAmount.";
        assert_eq!(identifiers(text).collect_vec(), ["src/pay.rs", "maxAmount"]);
    }

    #[test]
    fn identifiers_are_cut_into_their_words() {
        let cut = words("Run parseHTTPReply_v2, größer 令牌!").join(" ");
        assert_eq!(cut, "run parse http reply v 2 größer 令 牌");
    }
}
