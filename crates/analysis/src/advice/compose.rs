//! The words of a recommendation and of a briefing.

use itertools::Itertools;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::recommendation::{Action, Briefing, Recommendation};
use seamwatch_model::rent::Remedy;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{PinStatus, StandingPin};
use seamwatch_model::text::{counted, printable, quote};

use super::Context;
use super::decision::Decision;
use super::draft::Draft;
use super::history::{History, Mark};
use crate::timeline::Place;

/// How many findings a reason names.
const REASONS_NAMED: usize = 4;

pub fn recommendation(
    decision: &Decision<'_>,
    history: &History,
    context: &Context<'_>,
) -> Recommendation {
    let mut writer = Writer::new(context);
    let (mut pins, suggested) = pins_in_force(context);
    // When not all of them fit, those in trouble matter most.
    pins.sort_by_cached_key(|pin| {
        !decision.grounds.iter().any(|(_, found)| found.pin.as_ref() == Some(&pin.key))
    });
    match (decision.action, decision.mark) {
        (_, Some(mark)) => writer.rollback(mark, &pins, history),
        (Action::Restart, _) => writer.handover(&pins, &suggested, history),
        (Action::Reinject, _) => writer.reinjection(&pins, &suggested),
        _ => writer.investigation(decision),
    }
    Recommendation {
        action: decision.action,
        checkpoint: decision.mark.map(|mark| mark.reference.clone()),
        turns_discarded: decision.mark.map(|mark| context.turns - mark.turn),
        reason: reason(decision, context),
        text: writer.draft.finish(),
    }
}

pub fn briefing(context: &Context<'_>, is_wanted: fn(&StandingPin) -> bool) -> Briefing {
    let mut writer = Writer::new(context);
    let (mut pins, suggested) = pins_in_force(context);
    pins.retain(is_wanted);
    writer.pins(&pins);
    writer.suggested(suggested.iter().filter(|pin| is_wanted(pin)));
    writer.request(writer.draft.room());
    Briefing { text: writer.draft.finish() }
}

/// The pins that were set, and those that were only suggested.
fn pins_in_force(context: &Context<'_>) -> (Vec<StandingPin>, Vec<StandingPin>) {
    context.survival.pins().into_iter().partition(|pin| !pin.suggested)
}

pub fn is_in_doubt(pin: &StandingPin) -> bool {
    pin.status != PinStatus::Kept
        || pin.rationale_status.is_some_and(|status| status != PinStatus::Kept)
}

fn reason(decision: &Decision<'_>, context: &Context<'_>) -> String {
    let kinds = decision.grounds.iter().unique_by(|(_, found)| found.kind);
    let mut sentences: Vec<_> = (kinds.take(REASONS_NAMED))
        .map(|(place, found)| match place {
            Place::Session => found.kind.headline().to_owned(),
            Place::Boundary(number) => format!("{} at boundary {number}", found.kind.headline()),
        })
        .collect();
    let decayed = |(place, found): &(Place, &Finding)| {
        use FindingKind::{FactChanged, FactLost, RationaleLost};
        matches!(found.kind, FactLost | FactChanged | RationaleLost) && *place > Place::Boundary(1)
    };
    match (decision.action, decision.mark) {
        (_, Some(mark)) => sentences.push(format!(
            "Going back to {} discards {}",
            quote(&mark.reference),
            counted(context.turns - mark.turn, "turn")
        )),
        (Action::Restart, _) => sentences.push(Remedy::HandOver.advice().to_owned()),
        _ if decision.grounds.iter().any(decayed) => {
            sentences.push(Remedy::SummariseOriginals.advice().to_owned());
        }
        _ => {}
    }
    sentences.join(". ") + "."
}

struct Writer<'a> {
    draft: Draft,
    context: &'a Context<'a>,
    /// False when only hashes of the session's text are kept.
    may_quote: bool,
}

impl<'a> Writer<'a> {
    fn new(context: &'a Context<'a>) -> Self {
        let settings = context.settings;
        let may_quote = settings.prose == Prose::Keep;
        Self { draft: Draft::new(settings.text_budget), context, may_quote }
    }

    fn rollback(&mut self, mark: &Mark, pins: &[StandingPin], history: &History) {
        let (reference, turns) = (quote(&mark.reference), self.context.turns - mark.turn);
        let turns = counted(turns, "turn");
        self.draft.paragraph(&format!("Go back to checkpoint {reference}. That discards {turns}."));
        if let Some(command) = mark.command.as_deref().filter(|_| self.may_quote) {
            self.draft
                .paragraph(&format!("The checkpoint gives this way back: {}", quote(command)));
        }
        self.pins(pins);
        let calls = history.count_since(mark);
        self.request(self.draft.room() / if calls > 0 { 3 } else { 1 });
        if calls > 0 {
            let calls = counted(calls, "write or run call");
            let heading = format!("Going back cannot undo the effects of {calls} made since");
            if self.may_quote {
                let heading = format!("{heading}. Check them, newest first:");
                self.draft.list(&heading, history.calls_since(mark).map(quote));
            } else {
                self.draft.paragraph(&format!("{heading}."));
            }
        }
    }

    fn handover(&mut self, pins: &[StandingPin], suggested: &[StandingPin], history: &History) {
        self.draft.paragraph(
            "You are taking over from a session that kept compacting without making progress.",
        );
        self.pins(pins);
        self.request(self.draft.room() / 2);
        self.suggested(suggested);
        if self.may_quote {
            self.draft.list("Work already done, newest first:", history.work_done().map(quote));
        }
    }

    fn reinjection(&mut self, pins: &[StandingPin], suggested: &[StandingPin]) {
        self.draft.paragraph(
            "Part of your context may be lost. Check your work against what you were asked to do.",
        );
        self.pins(pins);
        self.request(self.draft.room());
        self.suggested(suggested.iter().filter(|pin| is_in_doubt(pin)));
    }

    fn investigation(&mut self, decision: &Decision<'_>) {
        let items = decision.grounds.iter().map(|(_, found)| {
            let headline = found.kind.headline();
            match found.kind {
                // These messages keep what was recorded inside quotations of their own.
                FindingKind::UnobservedForgetting
                | FindingKind::CacheCollapse
                | FindingKind::TailGrowth => format!("{headline}. {}", found.message),
                _ if self.may_quote => format!("{headline}: {}", quote(&found.message)),
                _ => format!("{headline}."),
            }
        });
        self.draft.list("Tell whoever runs this agent about the following:", items);
    }

    fn pins(&mut self, pins: &[StandingPin]) {
        if self.may_quote {
            self.draft.list("These pinned facts and rules still hold:", pins.iter().map(verbatim));
        } else {
            let keys = pins.iter().map(|pin| quote(&pin.key));
            self.draft.list("Read these pins again from your own copy:", keys);
        }
    }

    fn suggested<'p>(&mut self, pins: impl IntoIterator<Item = &'p StandingPin>) {
        if self.may_quote {
            let quoted = pins.into_iter().map(|pin| quote(&pin.text));
            self.draft
                .list("Quoted from earlier in the session, and likely still to hold:", quoted);
        }
    }

    fn request(&mut self, room: usize) {
        if let Some(request) = self.context.seam.latest_request().filter(|_| self.may_quote) {
            self.draft.quotation("The user's latest request, quoted:", request, room);
        }
    }
}

/// A pin word for word, with its rationale.
fn verbatim(pin: &StandingPin) -> String {
    let text = match &pin.forbid {
        _ if !pin.text.is_empty() => printable(&pin.text),
        Some(pattern) => format!("No tool call may match {}.", quote(pattern)),
        None => quote(&pin.key),
    };
    match &pin.rationale {
        Some(rationale) => format!("{text}\n  Why: {}", printable(rationale)),
        None => text,
    }
}
