//! Notices a session that does not carry on after a cut.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::event::{Payload, Turn};
use seamwatch_model::finding::FindingKind::Stalled;
use seamwatch_model::settings::Prose;
use seamwatch_model::text::sentences::opening;
use serde::{Deserialize, Serialize};

use super::failure::opens_as_error;
use super::fault::{Fault, cited};
use super::request::{Progress, urges_on};
use crate::ledger::cues::is_bare_reply;
use crate::ledger::typed;
use crate::pattern::pattern;
use crate::step::Step;
use crate::timeline::{Ending, Timeline};

/// So many failed requests in a row are no passing fault.
const FAILURES: u64 = 3;
/// An agent that has lost its place may look around for so many turns before it asks.
const TURNS_WATCHED: u64 = 5;
/// A longer reply with no calls is an answer, and not a halt.
const HALT_BYTES: usize = 200;

static ASKS_WHAT_TO_DO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: what\ (?:[a-z]+\ )?(?:would|do)\ you\ (?:like|want|need) | how\ (?:can|may)\ i\ (?:help|assist)
              | how\ (?:would\ you\ like|should\ i|do\ you\ want)\ (?:me\ )?(?:to\ )?(?:proceed|continue)
              | (?:what|where|which)\ (?:[a-z]+\ )?(?:should|shall|can)\ (?:i|we)\ (?:do|(?:be\ )?work|start|begin|help|focus|pick)
              | what(?:['’]?s|\ is)\ (?:next|the\ (?:next\ )?task)
              | (?:let\ me\ know|tell\ me)\ (?:what|how)\ (?:you|to|i\ should)
              | (?:ready\ for|waiting\ for|awaiting)\ (?:your|the\ next|further)\ (?:next\ )?(?:instruction|task|request)
              | (?:en\ )?qué\ (?:quieres|te\ gustaría|puedo\ ayudar) | (?:was|woran)\ (?:soll\ ich|möchte)
              | wie\ kann\ ich\ (?:[a-z]+\ )?helfen | que\ (?:voulez|souhaitez)-vous | comment\ puis-je )
          | 需要我做什么 | 有什么可以帮 | 何をすれば | 何をお手伝い",
    )
});

static LOST_ITS_PLACE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: what\ (?:were\ we|was\ i)\ (?:doing|working) | where\ (?:were\ we|did\ we\ leave) | remind\ me
              | i(?:\ (?:don['’]t|do\ not|no\ longer|can['’]t|cannot)\ (?:have|see|recall|remember) | (?:['’]ve|\ have)?\ lost)
                \ (?:[a-z]+\ ){0,5}(?:context|task|request|conversation|history|instructions)\b )",
    )
});

/// An agent that reports its work as done may well ask what is next.
static REPORTS_WORK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: done | completed? | finished | fixed | pass(?:es|ed)? | green | committed | pushed | merged | created
              | sent | updated | added | listo | terminad[oa] | fertig | erledigt | terminé )\b | 完成 | 完了",
    )
});

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Stall {
    /// How many requests have failed since the cut, while none has succeeded.
    failures: Option<u64>,
    watch: Option<Watch>,
    stands: bool,
}

/// After a cut in mid-task, the agent should simply carry on.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
struct Watch {
    is_mid_task: bool,
    was_working: bool,
    turns: u64,
    /// What it said in a turn that may have been its last.
    halt: Option<String>,
}

impl Stall {
    pub fn cross(&mut self, progress: Progress) {
        // A harness may answer each failed request with another compaction.
        self.failures.get_or_insert(0);
        self.watch = Some(Watch {
            is_mid_task: progress != Progress::Answered,
            was_working: progress == Progress::Working,
            ..Watch::default()
        });
    }

    pub fn stop_watching(&mut self) {
        self.failures = None;
        self.watch = None;
    }

    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        let fault = match &step.entry.payload {
            Payload::Turn(turn) => match failure_of(turn) {
                Some(error) => self.fail(error),
                None => self.take_turn(turn, timeline),
            },
            Payload::ToolCall(_) => return self.work(timeline),
            Payload::Gap(_) => return self.stop_watching(),
            Payload::User(message) => self.hear(typed(&message.text)),
            Payload::SessionEnd => self.watch.take().and_then(|watch| watch.halted(false)),
            _ => None,
        };
        // Hashed text has no length or wording to go by, but a failed request still shows.
        let is_readable = step.settings.prose == Prose::Keep;
        if let Some(fault) = fault.filter(|_| is_readable || self.failures >= Some(FAILURES)) {
            timeline.raise(timeline.here(), fault.finding(step));
            self.stands = true;
        }
    }

    fn fail(&mut self, error: &str) -> Option<Fault> {
        let failures = self.failures.as_mut()?;
        *failures += 1;
        (*failures == FAILURES).then(|| {
            let message = format!(
                "Every request since the compaction has failed, {FAILURES} in a row: {}.",
                cited(error)
            );
            Fault::new(Stalled, "requests_fail", message).quoting("error", error)
        })
    }

    fn take_turn(&mut self, turn: &Turn, timeline: &mut Timeline) -> Option<Fault> {
        if self.failures.take().is_some_and(|failures| failures >= FAILURES) {
            self.repair(timeline);
        }
        if !turn.tools.is_empty() {
            self.work(timeline);
            return None;
        }
        let mut watch = self.watch.take().filter(|watch| watch.is_mid_task)?;
        let text = turn.text.trim();
        // An answer may end by asking what is next, so only its opening counts.
        let start = opening(text, 2 * HALT_BYTES);
        let is_report = REPORTS_WORK.is_match(start);
        let asks = !is_report && watch.turns <= 1 && ASKS_WHAT_TO_DO.is_match(start);
        // A long reply, or one that names things, may have been all that the request called for.
        let is_empty_handed = start.len() == text.len() && !text.contains('`');
        if is_empty_handed && (asks || LOST_ITS_PLACE.is_match(start)) {
            let message = format!("The agent asked what to do in mid-task: {}", cited(text));
            return Some(Fault::new(Stalled, "asks", message).quoting("text", text));
        }
        let halts = watch.was_working && watch.turns == 0 && text.len() <= HALT_BYTES && !is_report;
        if halts || asks || LOST_ITS_PLACE.is_match(start) {
            watch.halt = Some(start.to_owned());
            self.watch = Some(watch);
        }
        None
    }

    fn work(&mut self, timeline: &mut Timeline) {
        self.repair(timeline);
        if let Some(watch) = &mut self.watch {
            watch.turns += 1;
            watch.halt = None;
        }
        self.watch.take_if(|watch| watch.turns >= TURNS_WATCHED);
    }

    /// Only the user's return, or the end of the session, shows that a short turn was the last.
    fn hear(&mut self, text: &str) -> Option<Fault> {
        let mut watch = self.watch.take()?;
        let urges_on = urges_on(text);
        if watch.halt.is_some() {
            return watch.halted(urges_on);
        }
        if urges_on || is_bare_reply(text) {
            watch.is_mid_task |= urges_on;
            self.watch = Some(watch);
        }
        None
    }

    fn repair(&mut self, timeline: &mut Timeline) {
        if std::mem::take(&mut self.stands) {
            timeline.end(Ending::Repaired, |_, found| found.kind == Stalled);
        }
    }
}

impl Watch {
    fn halted(self, was_urged_on: bool) -> Option<Fault> {
        let text = self.halt.filter(|text| was_urged_on || !text.is_empty())?;
        let message = format!("The agent stopped in mid-task, saying {}", cited(&text));
        Some(Fault::new(Stalled, "stops", message).quoting("text", &text).firm_if(was_urged_on))
    }
}

/// Why a turn failed. Some harnesses pass the provider's error off as the reply, and bill nothing.
pub fn failure_of(turn: &Turn) -> Option<&str> {
    let is_unbilled = turn.usage.is_none_or(|usage| usage.output_tokens == 0);
    let is_error = || turn.tools.is_empty() && is_unbilled && opens_as_error(&turn.text);
    turn.error.as_deref().or_else(|| is_error().then_some(&turn.text))
}
