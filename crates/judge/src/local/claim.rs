//! Cuts a long claim into parts that the model can read, and joins their judgements.

use seamwatch_model::judgement::{Doubt, Judgement};
use seamwatch_model::survival::PinStatus;

use super::language;
use crate::text::{PASSAGE_CHARS, Text};

/// Each part costs as much as a claim.
const PARTS: usize = 12;

/// The parts to judge, or why the model should not be asked.
pub fn parts(claim: &str) -> Result<Vec<String>, Doubt> {
    if claim.len() > PARTS * PASSAGE_CHARS || !claim.contains(char::is_alphanumeric) {
        return Err(Doubt::Unsure);
    }
    if language::is_foreign(claim) {
        return Err(Doubt::Language);
    }
    if claim.len() <= PASSAGE_CHARS {
        return Ok(vec![claim.to_owned()]);
    }

    let text = Text::new(claim);
    let is_heading = |line| text.passages().iter().any(|passage| passage.heading == Some(line));
    let statements = text.passages().iter().filter(|passage| !is_heading(passage.text));
    let parts: Vec<_> = statements
        .map(|passage| match passage.heading {
            Some(heading) => format!("{heading} {}", passage.text),
            None => passage.text.to_owned(),
        })
        .take(PARTS + 1)
        .collect();
    if (1..=PARTS).contains(&parts.len()) { Ok(parts) } else { Err(Doubt::Unsure) }
}

/// A claim is only as kept as its worst part.
pub fn worst(parts: Vec<Judgement>) -> Option<Judgement> {
    parts.into_iter().min_by_key(|part| match part.status {
        PinStatus::Changed => 0,
        PinStatus::Lost => 1,
        PinStatus::Kept => 3,
        _ => 2,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_claim_is_cut() {
        assert_eq!(parts("Never phone me. Write instead.").unwrap().len(), 1);

        let reason = format!("The customer {}works at night.", "very often ".repeat(33));
        let cut = parts(&format!("{reason}\nNever:\n- phone\n- visit")).unwrap();
        assert_eq!(cut, [&reason, "Never: phone", "Never: visit"]);
    }

    #[test]
    fn an_empty_or_endless_claim_is_refused() {
        let many: String = (0..30).map(|number| format!("The room {number} is free. ")).collect();
        for claim in ["", " - ", &many, &"word ".repeat(1 << 20)] {
            assert_eq!(parts(claim), Err(Doubt::Unsure));
        }
    }
}
