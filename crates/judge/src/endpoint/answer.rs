//! Reads the endpoint's answer, and believes it only as far as it can be checked.

use seamwatch_model::judgement::{Doubt, Judgement, Tier};
use seamwatch_model::survival::PinStatus;
use serde::Deserialize;

use super::chat::message_in;
use crate::text::{Text, plain};

/// A shorter part of a sentence could be found in any text.
const FRAGMENT_BYTES: usize = 24;
const QUOTED_PASSAGES: usize = 8;

#[derive(Deserialize)]
struct Answer {
    status: PinStatus,
    quote: Option<String>,
}

/// No variant holds the answer, which can repeat recorded text, since these are logged.
#[derive(Debug, thiserror::Error)]
pub enum BadAnswer {
    #[error("the reply is not a chat completion")]
    Envelope,
    #[error("the message is not the JSON object that was asked for")]
    Format,
    #[error("it quotes no sentence of the text")]
    Quote,
}

pub fn read(reply: &[u8], text: &Text<'_>) -> Result<Judgement, BadAnswer> {
    let message = message_in(reply).ok_or(BadAnswer::Envelope)?;
    let answer = parse(&message).ok_or(BadAnswer::Format)?;
    let sentence = match answer.status {
        PinStatus::Kept | PinStatus::Changed => {
            let quoted = answer.quote.and_then(|quote| quoted_sentence(&quote, text));
            Some(quoted.ok_or(BadAnswer::Quote)?.to_owned())
        }
        PinStatus::Lost => None,
        _ => return Ok(Judgement::unknown(Tier::Endpoint, Doubt::Unsure)),
    };
    Ok(Judgement { status: answer.status, tier: Tier::Endpoint, sentence, doubt: None })
}

/// A server that ignores the schema lets its model fence the object.
fn parse(message: &str) -> Option<Answer> {
    serde_json::from_str(message.get(message.find('{')?..=message.rfind('}')?)?).ok()
}

/// The text's own wording of the longest sentence in `quote`, if it has all of them.
fn quoted_sentence<'a>(quote: &str, text: &Text<'a>) -> Option<&'a str> {
    let quote = Text::new(quote);
    if quote.passages().len() > QUOTED_PASSAGES {
        return None;
    }
    let found = quote.passages().iter().map(|part| {
        let part = comparable(part.text);
        let mut sentences = text.passages().iter().map(|passage| passage.text);
        sentences.find(|sentence| {
            let sentence = comparable(sentence);
            sentence == part || part.len() >= FRAGMENT_BYTES && sentence.contains(&part)
        })
    });
    found.collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|sentence| sentence.len())
}

fn comparable(sentence: &str) -> String {
    plain(sentence).trim_matches(['.', '。', '"', '“', '”']).to_lowercase()
}

#[cfg(test)]
mod tests {
    use seamwatch_fuzz::{Mutator, fuzz};
    use serde_json::json;

    use super::*;

    const TEXT: &str =
        "## Trip\n- **Seat:** aisle\n- The hotel in Porto is booked for 3 nights. Pay there.";

    fn found(quote: &str) -> Option<&'static str> {
        quoted_sentence(quote, &Text::new(TEXT))
    }

    #[test]
    fn a_quote_may_differ_in_its_markup_or_be_a_long_part() {
        let hotel = Some("The hotel in Porto is booked for 3 nights.");
        assert_eq!(found("- Seat: aisle."), Some("**Seat:** aisle"));
        assert_eq!(found("hotel in Porto is booked for 3 nights"), hotel);
        assert_eq!(found("The hotel in Porto is booked for 3 nights. Pay there."), hotel);
    }

    #[test]
    fn fuzz_only_the_texts_own_words_are_quoted() {
        let text_and_reply = |mutator: &mut Mutator| {
            let text = mutator.prose();
            let answer = json!({"status": "kept", "quote": mutator.text(&text)});
            let answer = if mutator.one_in(4) { mutator.json(&answer) } else { answer };
            let message = format!("<think>Hm.</think>```json\n{answer}\n```");
            let reply = json!({"choices": [{"message": {"content": message}}]});
            let reply = if mutator.one_in(4) { mutator.json(&reply) } else { reply };
            format!("{reply}\n{text}").into_bytes()
        };
        fuzz(500, text_and_reply, |input| {
            let (reply, text) = str::from_utf8(input).unwrap().split_once('\n').unwrap();
            let quoted = read(reply.as_bytes(), &Text::new(text)).ok().and_then(|it| it.sentence);
            assert!(quoted.is_none_or(|sentence| text.contains(&sentence)));
        });
    }

    #[test]
    fn an_invented_altered_or_trivial_quote_is_not_found() {
        let altered = "The hotel in Porto is booked for 4 nights.";
        for quote in ["", "...", "hotel", altered, "Pay there. Breakfast is included."] {
            assert_eq!(found(quote), None, "{quote}");
        }
    }
}
