//! The task in hand: what the user last asked for, and whether a compaction made the agent drop it.

use std::sync::LazyLock;

use itertools::Itertools;
use memchr::memmem;
use regex::Regex;
use seamwatch_model::event::{Payload, Trigger, Turn};
use seamwatch_model::finding::FindingKind;
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt, opening};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::remains::{Remains, Summary};
use crate::drift::{Term, Votes, Writing};
use crate::ledger::typed;
use crate::pattern::pattern;
use crate::step::Step;
use crate::timeline::{Ending, Place, Timeline};

/// The most characters of a request that are kept.
const REQUEST_CHARS: usize = 2_000;
/// A request with fewer distinct words says too little to be looked for.
const FEWEST_WORDS: usize = 3;
/// A request is lost if less than this share of its words is left.
const RECOGNISABLE: f64 = 0.35;
/// Words are compared by their first letters, so that their endings do not matter.
const STEM_CHARS: usize = 5;
/// A longer reply with no calls is an answer, and not a halt.
const HALT_BYTES: usize = 200;

/// A reply that asks for nothing new, or a line that the harness wrote.
static NO_REQUEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: (?: (?: y | yes | yeah | yep | yup | no | nope | ok | okay | k | sure | fine | good | great
                     | nice | cool | perfect | thanks | thank\ you | thx | please | and | now | then
                     | continue | proceed | resume | retry | try\ again | go | go\ on | go\ ahead
                     | keep\ going | carry\ on | do | do\ it | do\ that | done | approved | agreed
                     | correct | right | lgtm | sounds\ good | looks\ good | ja | oui | si )\b
                 | [0-9] | 好的? | 是的? | 继续 | はい | [^\w] )* $
             | \[request\ interrupted | \[image\ [^\]]*\]$ | /[a-z-]+$ )",
    )
});

static ASKS_WHAT_TO_DO: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: what\ (?:would|do)\ you\ (?:like|want|need) | how\ (?:can|may)\ i\ (?:help|assist)
              | how\ (?:would\ you\ like|should\ i|do\ you\ want)\ (?:me\ )?(?:to\ )?(?:proceed|continue)
              | (?:what|where)\ (?:should|shall|can)\ (?:i|we)\ (?:do|work|start|begin|help)
              | what\ (?:were\ we|was\ i)\ (?:doing|working) | what['’]?s\ next | remind\ me
              | (?:let\ me\ know|tell\ me)\ (?:what|how)\ (?:you|to|i\ should)
              | (?:ready\ for|waiting\ for|awaiting)\ (?:your|the\ next|further)\ (?:next\ )?(?:instruction|task|request)
              | (?:don['’]t|do\ not)\ (?:have|see)\ (?:any\ |the\ |enough\ |an?\ )?(?:context|task|request) )",
    )
});

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Task {
    request: Option<String>,
    progress: Progress,
    /// The position of the `request_lost` that stands for this request.
    lost_at: Option<u64>,
    watch: Option<Watch>,
    has_stalled: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Progress {
    /// The agent's last turn called no tool: it had its say.
    #[default]
    Answered,
    Asked,
    Working,
}

/// After an automatic compaction in mid-task, the agent should simply carry on.
#[derive(Debug, Clone, Serialize, Deserialize)]
struct Watch {
    place: Place,
    /// Its first turn, if that was short and called no tool.
    halt: Option<String>,
}

impl Task {
    pub fn observe(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        match &step.entry.payload {
            Payload::User(message) => {
                self.end_watch(step, timeline);
                self.hear(typed(&message.text), timeline);
            }
            Payload::Turn(turn) => self.turn(turn, step, timeline),
            Payload::SessionEnd => self.end_watch(step, timeline),
            _ => {}
        }
    }

    pub fn go_back_to(&mut self, position: u64) {
        self.lost_at.take_if(|lost_at| *lost_at > position);
        self.watch = None;
    }

    pub fn cross(
        &mut self,
        remains: &Remains<'_>,
        place: Place,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        if self.progress == Progress::Answered || remains.summary == Summary::Needless {
            return;
        }
        self.watch =
            (remains.trigger == Some(Trigger::Auto)).then_some(Watch { place, halt: None });
        // An eviction takes the oldest messages: without its retained text, the newest are unknown.
        let sees_newest = remains.trigger != Some(Trigger::Eviction) || remains.retained.is_some();
        if let Some(request) = &self.request
            && remains.is_whole()
            && sees_newest
            && !matches!(remains.summary, Summary::Failed(_))
            && self.lost_at.is_none()
            && let Some(share) = share_left(request, remains).filter(|share| *share < RECOGNISABLE)
        {
            let message = format!(
                "The unfinished request “{}” is no longer in context.",
                excerpt(request, NAMED_CHARS)
            );
            let evidence =
                json!({ "request": excerpt(request, QUOTED_CHARS), "words_kept": share });
            timeline.raise(place, step.finding(FindingKind::RequestLost, message, evidence));
            self.lost_at = Some(step.position);
        }
    }

    fn hear(&mut self, text: &str, timeline: &mut Timeline) {
        if text.is_empty() {
            return;
        }
        self.progress = Progress::Asked;
        if !NO_REQUEST.is_match(text) {
            self.request = Some(excerpt(text, REQUEST_CHARS));
            if self.lost_at.take().is_some() {
                timeline.end(Ending::Superseded, |_, found| found.kind == FindingKind::RequestLost);
            }
        }
    }

    fn turn(&mut self, turn: &Turn, step: &Step<'_>, timeline: &mut Timeline) {
        let was_working = self.progress == Progress::Working;
        if !turn.tools.is_empty() {
            (self.progress, self.watch) = (Progress::Working, None);
            if std::mem::take(&mut self.has_stalled) {
                timeline.end(Ending::Repaired, |_, found| found.kind == FindingKind::Stalled);
            }
            return;
        }
        self.progress = Progress::Answered;
        let Some(Watch { place, .. }) = self.watch.take() else { return };
        let text = turn.text.trim();
        // An answer may end by asking what is next, so only its opening counts.
        if ASKS_WHAT_TO_DO.is_match(opening(text, 2 * HALT_BYTES)) {
            self.stall(place, "asked what to do", text, step, timeline);
        } else if was_working && text.len() <= HALT_BYTES {
            self.watch = Some(Watch { place, halt: Some(text.to_owned()) });
        }
    }

    /// Only the user's return, or the end of the session, shows that a short turn was the last.
    fn end_watch(&mut self, step: &Step<'_>, timeline: &mut Timeline) {
        if let Some(Watch { place, halt: Some(text) }) = self.watch.take() {
            self.stall(place, "stopped", &text, step, timeline);
        }
    }

    fn stall(
        &mut self,
        place: Place,
        how: &str,
        said: &str,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        let message = format!("The agent {how} right after an automatic compaction in mid-task.");
        let evidence = json!({ "text": excerpt(said, QUOTED_CHARS) });
        timeline.raise(place, step.finding(FindingKind::Stalled, message, evidence));
        self.has_stalled = true;
    }
}

/// The share of the request's words that the remains have. None if it has too few to tell.
fn share_left(request: &str, remains: &Remains<'_>) -> Option<f64> {
    let request = opening(request, QUOTED_CHARS).to_lowercase();
    let words = request.split(|c: char| !c.is_alphanumeric());
    let stems = words
        .filter(|word| word.len() > 3 && !Votes::default().cast(Term::word(word)))
        .flat_map(stems)
        .unique()
        .collect_vec();
    if stems.len() < FEWEST_WORDS {
        return None;
    }
    let left = remains.texts().map(str::to_lowercase).join("\n");
    let found =
        stems.iter().filter(|stem| memmem::find(left.as_bytes(), stem.as_bytes()).is_some());
    Some(found.count() as f64 / stems.len() as f64)
}

/// The start of a word or, in a script without spaces, each pair of characters.
fn stems(word: &str) -> Vec<&str> {
    let starts = word.char_indices().map(|(at, _)| at).chain([word.len()]);
    if word.chars().any(|letter| Writing::of(letter).is_read_in_pairs()) {
        starts.tuple_windows().map(|(start, _, end)| &word[start..end]).collect()
    } else {
        vec![&word[..starts.take(STEM_CHARS + 1).last().unwrap_or(0)]]
    }
}
