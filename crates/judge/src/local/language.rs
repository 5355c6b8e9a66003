//! Whether text is in English, the one language that the model knows.

use seamwatch_model::text::clip;
use whatlang::{Detector, Lang};

const SAMPLE_CHARS: usize = 4_000;

/// Beyond doubt, so that the model need not be loaded.
pub fn is_foreign(text: &str) -> bool {
    lead_over_english(text) >= 0.9
}

/// A sentence has too few letters for their statistics alone, and jargon is in no vocabulary. So
/// this takes both signs.
pub fn seems_foreign(sentence: &str, is_known: impl Fn(&str) -> bool) -> bool {
    let words = sentence.split_whitespace().map(|word| word.trim_end_matches([',', '.', '!', '?']));
    // Names and identifiers belong to no language.
    let plain_words = words.filter(|word| word.chars().all(char::is_lowercase));
    let (known, unknown): (Vec<_>, Vec<_>) = plain_words.partition(|word| is_known(word));
    unknown.len() * 2 >= known.len().max(1) && lead_over_english(sentence) >= 0.1
}

/// From 0 to 1: how surely another language fits better than English.
fn lead_over_english(text: &str) -> f64 {
    let sample = clip(text, SAMPLE_CHARS);
    let Some(best) = whatlang::detect_lang(sample).filter(|&best| best != Lang::Eng) else {
        return 0.0;
    };
    let contest = Detector::with_allowlist(vec![best, Lang::Eng]).detect(sample);
    contest.map_or(0.0, |info| info.confidence())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_languages_are_told_from_english() {
        let foreign = [
            "Der Kunde ist allergisch gegen Erdnüsse.",
            "不要给客户打电话。",
            "Не удаляй базу данных.",
        ];
        assert_eq!(foreign.map(is_foreign), [true; 3]);
        let english = ["Run kubectl via sudo.", "Tenants may keep a cat.", "8080", ""];
        assert_eq!(english.map(is_foreign), [false; 4]);
    }

    #[test]
    fn a_short_sentence_needs_unknown_words_too() {
        assert!(seems_foreign("Bitte ruf mich niemals an.", |word| word == "an"));
        assert!(!seems_foreign("Tenants may keep a cat.", |_| true));
    }
}
