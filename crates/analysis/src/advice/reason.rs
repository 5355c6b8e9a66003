//! Why an action is advised, for a person.

use itertools::Itertools;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::recommendation::{Action, Recommendation};
use seamwatch_model::rent::Remedy;
use seamwatch_model::text::{counted, quote, shortened};

use super::decision::Decision;
use crate::timeline::Place;

/// How many findings a reason names.
const FINDINGS_NAMED: usize = 4;
const EFFECTS_NAMED: usize = 3;
const EFFECT_CHARS: usize = 60;

/// `advice` has all its other fields.
pub fn reason(decision: &Decision<'_>, advice: &Recommendation) -> String {
    let kinds = decision.grounds.iter().unique_by(|(_, found)| found.kind);
    let mut sentences: Vec<_> = (kinds.take(FINDINGS_NAMED))
        .map(|(place, found)| match place {
            Place::Session => found.kind.headline().to_owned(),
            Place::Boundary(number) => format!("{} at boundary {number}", found.kind.headline()),
        })
        .collect();
    match advice.action {
        Action::Rollback => sentences.push(price_of_going_back(advice)),
        Action::Restart => sentences.push(Remedy::HandOver.advice().to_owned()),
        _ if decision.grounds.iter().any(has_decayed) => {
            sentences.push(Remedy::SummariseOriginals.advice().to_owned());
        }
        _ => {}
    }
    sentences.join(". ") + "."
}

fn has_decayed((place, found): &(Place, &Finding)) -> bool {
    use FindingKind::{FactChanged, FactLost, RationaleLost};
    matches!(found.kind, FactLost | FactChanged | RationaleLost) && *place > Place::Boundary(1)
}

fn price_of_going_back(advice: &Recommendation) -> String {
    let target = match &advice.prompt {
        Some(prompt) => format!("the prompt {}", quote(prompt)),
        None => quote(advice.checkpoint.as_deref().unwrap_or_default()),
    };
    let turns = counted(advice.turns_discarded.unwrap_or_default(), "turn");
    let sentence = format!("Going back to {target} discards {turns}");
    if advice.effects.is_empty() {
        return sentence;
    }
    let named = advice.effects.iter().take(EFFECTS_NAMED);
    let named = named.map(|effect| quote(&shortened(effect, EFFECT_CHARS))).join(", ");
    match advice.effects.len().saturating_sub(EFFECTS_NAMED) {
        0 => format!("{sentence}, and does not undo {named}"),
        more => format!("{sentence}, and does not undo {named} or {more} more"),
    }
}
