//! Writes passages as the prose that the model was trained on.

use candle_core::Result;
use itertools::Itertools;

use super::network::Network;
use super::search::Hit;
use crate::text::plain;

/// Time grows with it, and more passages distract the model as often as they help.
const PREMISE_TOKENS: usize = 130;
const PASSAGES: usize = 8;
/// A short heading is always carried, since one like "Still to do" turns its items' meaning.
const SHORT_HEADING_WORDS: usize = 4;
/// A longer one is carried if it matches this much of the claim.
const HEADING_COVERAGE: f32 = 0.05;
/// The model reads "Never: phone" as "phone", so such a heading runs on into each of its items.
const PROHIBITIONS: [&str; 4] = ["avoid", "don't", "never", "not"];

/// The best of `hits` that fit in a premise. The first always does.
pub fn choose<'a>(network: &Network, hits: Vec<Hit<'a>>) -> Result<Vec<Hit<'a>>> {
    let mut chosen = Vec::new();
    for hit in hits.into_iter().take(PASSAGES) {
        chosen.push(hit);
        if chosen.len() > 1 && network.tokens(&write(&chosen))?.len() > PREMISE_TOKENS {
            chosen.pop();
        }
    }
    Ok(chosen)
}

/// In the text's order, so that a correction still follows what it corrects.
pub fn write(hits: &[Hit<'_>]) -> String {
    let mut parts = Vec::new();
    let mut previous: Option<&Hit<'_>> = None;
    let mut written_heading = None;
    for hit in hits.iter().sorted_by_key(|hit| hit.place) {
        if let Some(prohibition) = hit.passage.heading.and_then(prohibition) {
            parts.push(format!("{prohibition} {}", ended(hit.passage.text, '.')));
            written_heading = None;
            continue;
        }
        if prohibition(hit.passage.text).is_some() && hits.len() > 1 {
            continue;
        }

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

/// A heading without its colon, if it forbids its items.
fn prohibition(heading: &str) -> Option<String> {
    let heading = plain(heading).trim_end_matches(':').to_owned();
    let last_word = heading.rsplit(' ').next()?.replace('’', "'").to_lowercase();
    PROHIBITIONS.contains(&last_word.as_str()).then_some(heading)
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
        write(&hits.collect_vec())
    }

    #[test]
    fn items_keep_their_order_and_their_heading_once() {
        let text = "**To do:**\n- phone\n- write\n\n## Done\n- sent `form 2`";
        assert_eq!(premise(text, &[4, 2, 1]), "To do: phone. write. Done: sent form 2.");
        assert_eq!(premise(text, &[0, 2]), "To do: write.");
    }

    #[test]
    fn a_prohibition_runs_on_into_each_item() {
        assert_eq!(premise("Do not:\n- phone\n- write", &[0, 1, 2]), "Do not phone. Do not write.");
    }

    #[test]
    fn a_long_heading_that_matches_nothing_is_left_out() {
        assert_eq!(premise("Here is all that happened today:\n- We paid.", &[1]), "We paid.");
    }
}
