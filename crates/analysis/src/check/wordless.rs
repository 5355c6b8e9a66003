//! The check of a draft whose session keeps no prose. Only the config's pins have their words.

use seamwatch_model::check::{Check, ItemKind, Missing};
use seamwatch_model::event::{Compaction, Pin, SessionKey};
use seamwatch_model::judgement::Judgements;
use seamwatch_model::settings::{Prose, Settings};
use seamwatch_model::survival::{PinStatus, StandingPin};

use super::Grounds;
use crate::Analyzer;

const WARNING: &str =
    "only hashes of the session's text are kept, so only configured pins can be put back";

pub fn check(draft: &Compaction, grounds: Grounds<'_>) -> Check {
    let standing = grounds.analyzer.pins();
    let is_same =
        |own: &Pin, pin: &StandingPin| own.key == pin.key && own.text.as_ref() == Some(&pin.text);
    let mut settings = Settings { prose: Prose::Keep, ..grounds.settings.clone() };
    if grounds.analyzer.has_begun() {
        settings.pins.retain(|own| standing.iter().any(|pin| is_same(own, pin)));
    }
    let empty = Grounds {
        analyzer: &Analyzer::new(SessionKey::new("", "")),
        settings: &settings,
        judgements: &Judgements::default(),
    };
    let (mut check, _) = super::check(draft, empty);

    let is_hashed = |pin: &StandingPin| {
        !pin.text.is_empty() && !settings.pins.iter().any(|own| is_same(own, pin))
    };
    check.missing.extend(standing.into_iter().filter(is_hashed).map(|pin| Missing {
        kind: if pin.suggested { ItemKind::SuggestedPin } else { ItemKind::Pin },
        key: Some(pin.key),
        text: String::new(),
        status: PinStatus::Unknown,
        why: "Only its hash is kept.".to_owned(),
        restored: false,
    }));
    check.warnings.push(WARNING.to_owned());
    check
}
