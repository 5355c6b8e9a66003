//! Writes passages as the prose that the model was trained on.

use candle_core::Result;
use itertools::Itertools;

use super::network::Network;
use super::search::Hit;
use crate::text::plain;

/// Time grows with it, and more passages distract the model as often as they help.
const PREMISE_TOKENS: usize = 130;
/// A short heading is always carried, since "Never:" or "Still to do:" turns its items' meaning.
const SHORT_HEADING_WORDS: usize = 4;
/// A longer one is carried if it matches this much of the claim.
const HEADING_COVERAGE: f32 = 0.05;

/// The best of `hits` that fit in a premise. The first always does.
pub fn fitting<'h, 'a>(network: &Network, hits: &'h [Hit<'a>]) -> Result<Vec<&'h Hit<'a>>> {
    let mut chosen = Vec::new();
    for hit in hits {
        chosen.push(hit);
        if chosen.len() > 1 && network.tokens(&write(&chosen))?.len() > PREMISE_TOKENS {
            chosen.pop();
        }
    }
    Ok(chosen)
}

/// In the text's order, so that a correction still follows what it corrects.
pub fn write(hits: &[&Hit<'_>]) -> String {
    let mut parts = Vec::new();
    let mut previous: Option<&Hit<'_>> = None;
    let mut written_heading = None;
    for hit in hits.iter().sorted_by_key(|hit| hit.place) {
        let heading = hit.passage.heading;
        if previous.is_some_and(|previous| heading == Some(previous.passage.text)) {
            written_heading = heading;
        }
        if heading != written_heading {
            written_heading = heading.filter(|heading| {
                heading.split_whitespace().count() <= SHORT_HEADING_WORDS
                    || hit.heading_coverage > HEADING_COVERAGE
            });
            parts.extend(written_heading.map(|heading| ended(heading, ':')));
        }
        parts.push(ended(hit.passage.text, '.'));
        previous = Some(hit);
    }
    parts.join(" ")
}

fn ended(text: &str, mark: char) -> String {
    let mut text = plain(text);
    if !text.ends_with(['.', '!', '?', ':', '"']) {
        text.push(mark);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Text;

    fn premise(text: &str, places: &[usize]) -> String {
        let text = Text::new(text);
        let hits = places.iter().map(|&place| Hit::new(text.passages()[place], place));
        write(&hits.collect_vec().iter().collect_vec())
    }

    #[test]
    fn items_keep_their_order_and_their_heading_once() {
        let text = "**Never:**\n- phone\n- text\n\n## Done\n- sent `form 2`";
        assert_eq!(premise(text, &[4, 2, 1]), "Never: phone. text. Done: sent form 2.");
        assert_eq!(premise(text, &[0, 2]), "Never: text.");
    }

    #[test]
    fn a_long_heading_that_matches_nothing_is_left_out() {
        assert_eq!(premise("Here is all that happened today:\n- We paid.", &[1]), "We paid.");
    }
}
