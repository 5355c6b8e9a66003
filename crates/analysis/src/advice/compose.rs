//! The words of a recommendation and of a briefing.

use itertools::Itertools;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::recommendation::{Action, Briefing, Recommendation, recover_command};
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{BriefedPins, PinStatus, StandingPin};
use seamwatch_model::text::{counted, printable, quote};

use super::Context;
use super::decision::Decision;
use super::draft::{Draft, length, room_for_list, room_for_paragraph};
use super::history::Mark;
use super::reason::reason;
use super::recall::{self, Wanted};
use super::since::Since;
use crate::ledger::{Effect, PINS_HEADING};
use crate::names::headline;

/// How many of the calls since its checkpoint a rollback lists, of each sort.
const EFFECTS_LISTED: usize = 12;

pub fn recommendation(decision: &Decision<'_>, context: &Context<'_>) -> Recommendation {
    let at_stake = decision.grounds.iter().filter_map(|(_, found)| found.pin.as_deref());
    let said_since = decision.mark.into_iter().flat_map(|it| Since::from(it).words(context.ledger));
    let at_stake = at_stake.chain(said_since).collect_vec();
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
    let mark = decision.mark;
    let quotable = mark.filter(|_| writer.may_quote);
    let actions = quotable.into_iter().flat_map(|mark| Since::from(mark).actions(context.ledger));
    let is_recoverable = matches!(decision.action, Action::Rollback | Action::Restart);
    let advice = Recommendation {
        action: decision.action,
        checkpoint: mark.map(|mark| mark.reference.clone()),
        turns_discarded: mark.map(|mark| context.turns - mark.turn),
        prompt: mark.and_then(|mark| prompt_at(mark, context)),
        effects: actions.map(Effect::label).collect(),
        command: is_recoverable.then(|| recover_command(&context.key.to_string(), &[])),
        reason: String::new(),
        text: writer.draft.finish(),
    };
    Recommendation { reason: reason(decision, &advice), ..advice }
}

/// The prompt that came just after a checkpoint, or else just before it.
fn prompt_at(mark: &Mark, context: &Context<'_>) -> Option<String> {
    let said = &context.ledger.said;
    let latest = said.latest_request().map(|request| (request.position, request.text.as_str()));
    let earlier = said.statements().iter().map(|statement| (statement.position, statement.text()));
    let before = latest.into_iter().chain(earlier).find(|(at, _)| at + 1 == mark.position);
    mark.prompt.clone().or_else(|| before.map(|(_, text)| headline(text)))
}

/// What was lost, since a later summary could lose it again, and what has happened since.
pub fn resumption(context: &Context<'_>, since: Since) -> Briefing {
    let said_since = since.words(context.ledger).collect_vec();
    let wanted = Wanted { briefed: BriefedPins::Doubtful, at_stake: &said_since, lists_all: false };
    let mut writer = Writer::new(context, wanted);
    writer.draft.paragraph(
        "This conversation has been put back to an earlier point. \
         Keep what follows in any summary that you write.",
    );
    if let turns @ 1.. = context.turns.saturating_sub(since.turn) {
        let turns = counted(turns, "turn");
        writer.draft.paragraph(&format!(
            "You went on for {turns} that you can no longer see. Files were not put back, so check \
             how things stand before you go on."
        ));
    }
    let (pins, suggested) = pins_in_force(context);
    writer.going_back(since, usize::MAX, &pins, &suggested);
    writer.work();
    Briefing { text: writer.draft.finish() }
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
        let reference = quote(&mark.reference);
        let turns = counted(self.context.turns - mark.turn, "turn");
        let opening =
            |at: &str| format!("Go back to checkpoint {reference}{at}. That discards {turns}.");
        let command = mark.command.as_deref().filter(|_| self.may_quote);
        let way_back =
            command.map(|it| format!("The checkpoint gives this way back: {}", quote(it)));

        // The advice's `prompt` and `reason` name the prompt too, so here it gives way to a pin.
        let (heading, items) = self.pin_list(pins);
        let needed = length(&opening(""))
            + way_back.as_deref().map_or(0, room_for_paragraph)
            + room_for_list(heading, &items);
        let at = prompt_at(mark, self.context).map(|it| format!(", at the prompt {}", quote(&it)));
        let at = at.filter(|at| needed + length(at) <= self.draft.room());

        self.draft.paragraph(&opening(&at.unwrap_or_default()));
        if let Some(way_back) = way_back {
            self.draft.paragraph(&way_back);
        }
        self.going_back(mark.into(), EFFECTS_LISTED, pins, suggested);
    }

    /// Actions come before the user's words, which would take most of the room.
    fn going_back(
        &mut self,
        since: Since,
        most: usize,
        pins: &[StandingPin],
        suggested: &[StandingPin],
    ) {
        let ledger = self.context.ledger;
        self.pins(pins);
        if self.may_quote {
            since.write_actions(&mut self.draft, ledger, most);
            self.words(suggested);
            since.write_changes(&mut self.draft, ledger, most);
        } else if since.actions(ledger).next().is_some() {
            self.draft.paragraph("Going back cannot undo the effects of the calls made since.");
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
                | FindingKind::RecordsStayed
                | FindingKind::EventsDropped
                | FindingKind::CacheCollapse
                | FindingKind::TailGrowth => format!("{headline}. {}", found.message),
                _ if self.may_quote => format!("{headline}: {}", quote(&found.message)),
                _ => format!("{headline}."),
            }
        });
        self.draft.list("Tell whoever runs this agent about the following:", items);
    }

    fn pins(&mut self, pins: &[StandingPin]) {
        let (heading, items) = self.pin_list(pins);
        self.draft.list(heading, items);
    }

    fn pin_list(&self, pins: &[StandingPin]) -> (&'static str, Vec<String>) {
        if self.may_quote {
            (PINS_HEADING, pins.iter().map(verbatim).collect())
        } else {
            let keys = pins.iter().map(|pin| quote(&pin.key));
            ("Read these pins again from your own copy:", keys.collect())
        }
    }

    /// What the agent was told: the pins, the user's words and the rules that were sent.
    fn restate(&mut self, pins: &[StandingPin], suggested: &[StandingPin]) {
        self.pins(pins);
        if self.may_quote {
            self.words(suggested);
        }
    }

    fn words(&mut self, suggested: &[StandingPin]) {
        recall::users_words(&mut self.draft, &self.context.ledger.said, self.wanted);
        let rules = suggested.iter().filter(|pin| match pin.reloaded {
            true => self.wanted.at_stake.contains(&pin.key.as_str()),
            false => self.wanted.includes(&pin.key, is_kept(pin)),
        });
        let heading = "From your instructions, unless the user has said otherwise:";
        self.draft.list(heading, rules.map(|pin| quote(&pin.text)));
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
