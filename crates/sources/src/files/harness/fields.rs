//! Lenient access to a harness's records. Their shapes change from release to release, so a field
//! that is missing or has another type reads as absent.

use std::borrow::Cow;

use chrono::{DateTime, FixedOffset, NaiveDateTime};
use itertools::Itertools;
use seamwatch_model::event::Usage;
use seamwatch_model::time::Timestamp;
use serde_json::Value;

/// A string that is not empty.
pub fn string(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A tool that rewrote the file may have left `12.0` or `"12"`.
pub fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|number| number.is_finite())
}

/// A count, held far below where sums of them could overflow.
pub fn count(value: &Value) -> Option<u64> {
    number(value).filter(|count| *count >= 0.0).map(|count| u64::from(count as u32))
}

pub fn tokens(value: &Value) -> u64 {
    count(value).unwrap_or(0)
}

/// An instant in RFC 3339 or in Unix milliseconds. One with no zone is taken to be in UTC.
pub fn time(value: &Value) -> Option<Timestamp> {
    let micros = match number(value) {
        Some(millis) => (millis * 1e3) as i64,
        None => {
            let text = value.as_str()?;
            let zoned = text.parse::<DateTime<FixedOffset>>().map(|time| time.naive_utc());
            zoned.or_else(|_| text.parse::<NaiveDateTime>()).ok()?.and_utc().timestamp_micros()
        }
    };
    Some(Timestamp::from_micros(micros))
}

/// The texts of a message's content, which is a string or a list of blocks.
pub fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let blocks = list(content).iter().filter_map(|block| string(&block["text"]));
    string(content).into_iter().chain(blocks)
}

/// Usage from a `prompt` that includes what was read from the cache and written to it.
pub fn usage_within(prompt: &Value, read: &Value, written: &Value, output: &Value) -> Usage {
    let cache_read_tokens = tokens(read).min(tokens(prompt));
    let tail = tokens(prompt) - cache_read_tokens;
    let cache_write_tokens = tokens(written).min(tail);
    Usage {
        input_tokens: tail - cache_write_tokens,
        cache_read_tokens,
        cache_write_tokens,
        output_tokens: tokens(output),
        ..Usage::default()
    }
}

/// A call's arguments, which some harnesses write as JSON in a string.
pub fn arguments(value: &Value) -> Cow<'_, Value> {
    let parsed = string(value).and_then(|text| serde_json::from_str(text).ok());
    parsed.map_or(Cow::Borrowed(value), Cow::Owned)
}

/// The size of a tool's output, at the usual four bytes a token.
pub fn output_tokens(content: &Value) -> u64 {
    texts(content).map(str::len).sum::<usize>().div_ceil(4) as u64
}

/// Joins the texts that are not blank.
pub fn paragraphs<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    texts.into_iter().map(str::trim).filter(|text| !text.is_empty()).join("\n\n")
}

/// The user's answer under the agent's question, without which a "yes" says nothing. The question
/// is not the user's, so it is marked as a quotation.
pub fn answer_to(question: &str, answer: &str) -> Option<String> {
    let question = question.split_whitespace().join(" ");
    (!answer.is_empty()).then(|| format!("> {question}\n{answer}"))
}

/// What is left of a message after the elements that the harness put before the user's words.
/// `injected` holds the starts of their names.
pub fn without_injected<'a>(text: &'a str, injected: &[&str]) -> &'a str {
    let mut rest = text.trim_start();
    while let Some(tag) = rest.strip_prefix('<')
        && injected.iter().any(|start| tag.starts_with(start))
    {
        let name = tag.split(['>', ' ', '\n']).next().unwrap_or(tag);
        rest = tag.split_once(&format!("</{name}>")).map_or("", |(_, after)| after.trim_start());
    }
    rest
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn numbers_and_times_may_have_been_respelled() {
        for value in [json!(12), json!(12.0), json!("12")] {
            assert_eq!(count(&value), Some(12));
        }
        for value in [json!(60_000), json!("60000"), json!("1970-01-01 01:01:00+0100")] {
            assert_eq!(time(&value), Some(Timestamp::from_micros(60_000_000)));
        }
    }

    #[test]
    fn only_injected_elements_at_the_start_are_dropped() {
        for (text, typed) in [
            ("<ide_file a=\"1\">x</ide_file>\n<ide_tab>y</ide_tab> Fix it", "Fix it"),
            ("<ide_file>never closed", ""),
            ("<div>Why is this red?</div>", "<div>Why is this red?</div>"),
            ("What is <ide_file>x</ide_file>?", "What is <ide_file>x</ide_file>?"),
        ] {
            assert_eq!(without_injected(text, &["ide_"]), typed);
        }
    }
}
