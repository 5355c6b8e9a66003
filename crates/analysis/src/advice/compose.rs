//! The words of a recommendation and of a briefing.

use itertools::Itertools;
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::recommendation::{Action, Briefing, Recommendation};
use seamwatch_model::rent::Remedy;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{BriefedPins, PinStatus, StandingPin};
use seamwatch_model::text::{counted, printable, quote};

use super::Context;
use super::decision::Decision;
use super::draft::Draft;
use super::history::Mark;
use super::recall::{self, Wanted};
use crate::timeline::Place;

/// How many findings a reason names.
const REASONS_NAMED: usize = 4;

pub fn recommendation(decision: &Decision<'_>, context: &Context<'_>) -> Recommendation {
    let at_stake = decision.grounds.iter().filter_map(|(_, found)| found.pin.as_deref());
    let at_stake = at_stake.collect_vec();
    let briefed = match decision.action {
        Action::Restart => BriefedPins::All,
        _ => BriefedPins::Doubtful,
    };
    let mut writer =
        Writer::new(context, Wanted { briefed, at_stake: &at_stake, lists_all: false });
    let (mut pins, suggested) = pins_in_force(context);
    // When not all of them fit, those in trouble matter most.
    pins.sort_by_cached_key(|pin| !at_stake.contains(&pin.key.as_str()));
    match (decision.action, decision.mark) {
        (_, Some(mark)) => writer.rollback(mark, &pins, &suggested),
        (Action::Restart, _) => writer.handover(&pins, &suggested),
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

pub fn briefing(context: &Context<'_>, briefed: BriefedPins) -> Briefing {
    brief(context, Wanted { briefed, at_stake: &[], lists_all: false })
}

pub fn repair(context: &Context<'_>) -> Briefing {
    brief(context, Wanted { briefed: BriefedPins::Doubtful, at_stake: &[], lists_all: true })
}

fn brief(context: &Context<'_>, wanted: Wanted<'_>) -> Briefing {
    let mut writer = Writer::new(context, wanted);
    let (mut pins, suggested) = pins_in_force(context);
    pins.retain(|pin| wanted.includes(&pin.key, is_kept(pin)));
    writer.restate(&pins, &suggested);
    writer.work();
    Briefing { text: writer.draft.finish() }
}

/// The pins that were set, and those that were only suggested.
fn pins_in_force(context: &Context<'_>) -> (Vec<StandingPin>, Vec<StandingPin>) {
    context.survival.pins().into_iter().partition(|pin| !pin.suggested)
}

fn is_kept(pin: &StandingPin) -> bool {
    pin.status == PinStatus::Kept
        && pin.rationale_status.is_none_or(|status| status == PinStatus::Kept)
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
    wanted: Wanted<'a>,
    /// False when only hashes of the session's text are kept.
    may_quote: bool,
}

impl<'a> Writer<'a> {
    fn new(context: &'a Context<'a>, wanted: Wanted<'a>) -> Self {
        let settings = context.settings;
        let may_quote = settings.prose == Prose::Keep;
        Self { draft: Draft::new(settings.text_budget), context, wanted, may_quote }
    }

    fn rollback(&mut self, mark: &Mark, pins: &[StandingPin], suggested: &[StandingPin]) {
        let (reference, turns) = (quote(&mark.reference), self.context.turns - mark.turn);
        let turns = counted(turns, "turn");
        self.draft.paragraph(&format!("Go back to checkpoint {reference}. That discards {turns}."));
        if let Some(command) = mark.command.as_deref().filter(|_| self.may_quote) {
            self.draft
                .paragraph(&format!("The checkpoint gives this way back: {}", quote(command)));
        }
        self.restate(pins, suggested);

        let effects = self.context.ledger.effects.newest_first();
        let since = effects.take_while(|effect| effect.position > mark.position).collect_vec();
        let heading = "Going back cannot undo the effects of the calls made since";
        if self.may_quote {
            let calls = since.iter().map(|effect| quote(&effect.label()));
            self.draft.list(&format!("{heading}. Check them, newest first:"), calls);
        } else if !since.is_empty() {
            self.draft.paragraph(&format!("{heading}."));
        }
    }

    fn handover(&mut self, pins: &[StandingPin], suggested: &[StandingPin]) {
        self.draft.paragraph(
            "You are taking over from a session that kept compacting without making progress.",
        );
        self.restate(pins, suggested);
        if self.may_quote {
            recall::knowledge(&mut self.draft, self.context.ledger, self.wanted);
            let done = self.context.ledger.effects.newest_first().filter(|effect| effect.times > 0);
            let calls = done.map(|effect| quote(&effect.label()));
            self.draft.list("Work already done, newest first:", calls);
        }
    }

    fn reinjection(&mut self, pins: &[StandingPin], suggested: &[StandingPin]) {
        self.draft.paragraph(
            "Part of your context may be lost. Check your work against what you were asked to do.",
        );
        self.restate(pins, suggested);
        self.work();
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

    /// What the agent was told: the pins, the user's words and the rules that were sent.
    fn restate(&mut self, pins: &[StandingPin], suggested: &[StandingPin]) {
        self.pins(pins);
        if self.may_quote {
            recall::users_words(&mut self.draft, &self.context.ledger.said, self.wanted);
            let rules = suggested.iter().filter(|pin| match pin.reloaded {
                true => self.wanted.at_stake.contains(&pin.key.as_str()),
                false => self.wanted.includes(&pin.key, is_kept(pin)),
            });
            let heading = "From your instructions, unless the user has said otherwise:";
            self.draft.list(heading, rules.map(|pin| quote(&pin.text)));
        }
    }

    /// What the agent did and learnt.
    fn work(&mut self) {
        if self.may_quote {
            recall::effects(&mut self.draft, self.context.ledger, self.wanted);
            recall::knowledge(&mut self.draft, self.context.ledger, self.wanted);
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
