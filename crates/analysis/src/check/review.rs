//! Puts a text to a copy of the session as its next compaction, and reads off how everything fared.

use std::cell::LazyCell;
use std::mem;

use itertools::Itertools;
use seamwatch_model::check::{DraftFault, ItemKind, Missing};
use seamwatch_model::event::Compaction;
use seamwatch_model::finding::FindingKind::{FactChanged, RequestLost};
use seamwatch_model::judgement::Tier;
use seamwatch_model::recommendation::TextBudget;
use seamwatch_model::restored;
use seamwatch_model::settings::Settings;
use seamwatch_model::survival::{PinReport, PinStatus};
use seamwatch_model::text::sentences::sentences;

use super::{Grounds, OpenQuestions, deed};
use crate::Analyzer;
use crate::ledger::words::{Topic, is_value, words};
use crate::ledger::{Ledger, Said};
use crate::scrub::{mask, mask_summary};
use crate::seam::{Certainty, Fault, Remains, cited};

pub struct Review {
    /// Every pin and every entry of the ledger. Any text gets the same ones from one session.
    pub items: Vec<Item>,
    /// Why the text should not be used.
    pub faults: Vec<DraftFault>,
    lost_request: Option<Missing>,
    open: OpenQuestions,
    after: Analyzer,
}

/// One thing that a summary is to keep, and how it fared.
#[derive(Debug, Clone)]
pub struct Item {
    pub kind: ItemKind,
    pub key: Option<String>,
    pub text: String,
    /// For an entry of the ledger, the turn that it dates from.
    pub turn: Option<u64>,
    /// Never `pending`.
    pub status: PinStatus,
    /// What the text says in its place, if it is changed.
    sentence: Option<String>,
    is_worth_repeating: bool,
}

impl Review {
    /// The draft is masked first, as an event would be.
    pub fn of(draft: &Compaction, grounds: Grounds<'_>) -> Self {
        let draft = Compaction {
            summary_text: draft.summary_text.as_deref().map(mask_summary),
            retained_text: draft.retained_text.as_deref().map(|text| mask(text).into_owned()),
            ..draft.clone()
        };
        let remains = Remains::of(&draft, grounds.settings.prose);
        let found = grounds.analyzer.faults_of(&remains);
        let mut after = grounds.analyzer.after(&draft, grounds.settings, grounds.judgements);
        deed::look_again(&mut after.ledger_mut().effects, &remains);

        let reports = after.boundaries().last().map(|cut| cut.survival.pins.clone());
        let reports = reports.unwrap_or_default();
        let mut items = pins(&after, &reports, &remains);
        items.extend(entries(after.ledger()));
        items.sort_by_key(|item| item.kind);

        let said = &after.ledger().said;
        let faults = found.iter().filter(|fault| fault.rules_out_a_draft()).map(DraftFault::from);
        let falsified = reports.iter().filter_map(|report| falsified(report, said));
        Self {
            items,
            faults: faults.chain(falsified).collect(),
            lost_request: lost_request(&found, said),
            open: OpenQuestions { questions: after.take_questions(), text: draft.remaining_text() },
            after,
        }
    }

    pub fn take_questions(&mut self) -> OpenQuestions {
        mem::take(&mut self.open)
    }

    pub(super) fn missing(&self) -> Vec<Missing> {
        let items = self.items.iter().filter(|item| item.is_worth_repeating).map(Item::missing);
        let all = items.chain(self.lost_request.clone()).sorted_by_key(|missing| missing.kind);
        all.unique_by(|missing| (missing.key.clone(), missing.text.clone())).collect()
    }

    /// As much of what is missing as fits a block. Empty if nothing is.
    pub(super) fn briefing(&self, settings: &Settings) -> String {
        if self.missing().is_empty() {
            return String::new();
        }
        let text_budget = TextBudget(settings.text_budget.0.saturating_sub(restored::FRAME_CHARS));
        self.after.briefing_for_repair(&Settings { text_budget, ..settings.clone() })
    }
}

impl Item {
    fn new(kind: ItemKind, text: String, status: PinStatus) -> Self {
        let is_worth_repeating = status != PinStatus::Kept;
        Self { kind, key: None, text, turn: None, status, sentence: None, is_worth_repeating }
    }

    fn missing(&self) -> Missing {
        let why = match (self.status, &self.sentence) {
            (PinStatus::Lost, _) => "The draft does not have it.".to_owned(),
            (PinStatus::Changed, Some(sentence)) => format!("The draft has {}", cited(sentence)),
            (PinStatus::Changed, None) => "The draft says otherwise.".to_owned(),
            _ if self.kind == ItemKind::Effect => "The draft does not say that it is done.".into(),
            _ => "The draft may not have all of it.".to_owned(),
        };
        Missing {
            kind: self.kind,
            key: self.key.clone(),
            text: self.text.clone(),
            status: self.status,
            why,
            restored: false,
        }
    }
}

/// A pin that nobody could settle is taken for lost if no sentence has most of the words of any of
/// its own. Either way a repair puts it back.
fn pins(after: &Analyzer, reports: &[PinReport], remains: &Remains<'_>) -> Vec<Item> {
    let topics = |text| sentences(text).into_iter().map(|sentence| Topic::of(sentence.text));
    let left = LazyCell::new(|| remains.texts().flat_map(topics).collect_vec());
    let is_near = |own: Topic| left.iter().any(|other| 2 * own.shared_with(other) > own.size());
    let settled = |text: &str, status| match status {
        PinStatus::Unknown | PinStatus::Pending => {
            let is_left = sentences(text).iter().any(|it| is_near(Topic::of(it.text)));
            if is_left { PinStatus::Unknown } else { PinStatus::Lost }
        }
        sure => sure,
    };
    let mut items = Vec::new();
    for pin in after.pins() {
        let Some(report) = reports.iter().find(|report| report.key == pin.key) else { continue };
        let item = |kind, text: &str, status| Item {
            key: Some(pin.key.clone()),
            ..Item::new(kind, text.to_owned(), settled(text, status))
        };
        let kind = if pin.suggested { ItemKind::SuggestedPin } else { ItemKind::Pin };
        items.push(Item {
            sentence: report.sentence.clone(),
            ..item(kind, &pin.text, report.status)
        });
        if let (Some(rationale), Some(status)) = (&pin.rationale, report.rationale)
            && !pin.suggested
        {
            items.push(item(ItemKind::Rationale, rationale, status));
        }
    }
    items
}

fn entries(ledger: &Ledger) -> impl Iterator<Item = Item> {
    let said = ledger.said.by_worth().map(|statement| Item {
        turn: Some(statement.turn),
        is_worth_repeating: ledger.said.is_worth_repeating(statement),
        ..Item::new(ItemKind::Said, statement.text().to_owned(), statement.presence.status())
    });
    let effects = (ledger.effects_by_worth()).map(|effect| Item {
        turn: Some(effect.turn),
        ..Item::new(ItemKind::Effect, effect.label(), effect.presence.status())
    });
    let knowledge = (ledger.knowledge.relied_on()).map(|known| Item {
        turn: Some(known.turn),
        ..Item::new(ItemKind::Knowledge, known.text.clone(), known.presence.status())
    });
    said.chain(effects).chain(knowledge)
}

/// A pin that is repeated with a value that the user never gave. A model is wrong too often for
/// its word to reject a draft.
fn falsified(report: &PinReport, said: &Said) -> Option<DraftFault> {
    let is_changed = report.status == PinStatus::Changed && report.tier == Some(Tier::Rules);
    let sentence = report.sentence.as_deref().filter(|_| is_changed && !report.suggested)?;
    let is_pinned = |value: &str| words(&report.text).contains(&value);
    let is_given = |value| said.statements().iter().any(|it| words(it.text()).contains(&value));
    let new = words(sentence).filter(|word| is_value(word) && !is_pinned(word)).collect_vec();
    let is_the_users = !new.is_empty() && new.into_iter().all(is_given);
    (!is_the_users).then(|| DraftFault {
        kind: FactChanged,
        sign: "pin".to_owned(),
        message: format!("The summary has {} in place of {}", cited(sentence), cited(&report.text)),
    })
}

fn lost_request(faults: &[Fault], said: &Said) -> Option<Missing> {
    let is_loss = |it: &&Fault| it.kind == RequestLost && it.certainty > Certainty::Suspected;
    let fault = faults.iter().find(is_loss)?;
    Some(Missing {
        kind: ItemKind::Request,
        key: None,
        text: said.latest_request()?.text.clone(),
        status: PinStatus::Lost,
        why: fault.message.clone(),
        restored: false,
    })
}
