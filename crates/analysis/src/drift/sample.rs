//! A turn or a fingerprint, reduced to what drift is measured on.

use itertools::Itertools;
use seamwatch_model::event::{Fingerprint, ToolKind, Topic, Turn, Weights};
use seamwatch_model::text::clip;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::bag::Bag;
use super::language::Language;
use super::terms::Term;

const TERMS_A_TURN: usize = 200;
const TERMS_A_FINGERPRINT: usize = 800;
const SHORT_REQUEST_TERMS: usize = 6;
const CALLS_KEPT: usize = 64;
const LABELS_SPELLED: usize = 24;
const EMBEDDING_DIMENSIONS: usize = 256;
const NAME_CHARS: usize = 96;
const TARGET_CHARS: usize = 200;
const QUOTE_CHARS: usize = 240;
/// A turn with more text than this is read at once, to keep the state small.
const UNREAD_BYTES: usize = 4096;
/// Keeps sums and squares of weights finite.
const HEAVIEST: f64 = 1e9;

/// What an agent sends. The terms of one form cannot be compared with those of the other.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Form {
    #[default]
    Turns,
    Fingerprints,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Sample {
    pub form: Form,
    /// How many turns the session had taken before it.
    pub start: u64,
    pub turns: u64,
    /// Its event's place in the session's order.
    pub position: u64,
    /// The agent has gone back to a checkpoint from before it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub undone: bool,
    /// Its terms and language are still to be read from its quote and targets, which are whole.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unread: bool,
    pub calls: Vec<Call>,
    /// How many calls failed, if the agent says.
    pub failures: Option<f32>,
    /// What the user said just before the turn, or during the fingerprint's window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub request: Option<Box<Request>>,
    pub prose: Bag,
    /// The terms of the calls' targets, or a fingerprint's topic labels.
    pub targets: Bag,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub embedding: Vec<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<Language>,
    /// The start of the text, or a fingerprint's heaviest keys. Only for evidence.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub quote: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    pub tool: String,
    /// 1 in a turn; a fingerprint counts all the calls of a tool together.
    pub count: f32,
    /// A hash of its target, if it has one.
    pub key: Option<u32>,
    pub kind: Option<ToolKind>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub failed: bool,
    /// Only for evidence.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub target: String,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Request {
    pub terms: Bag,
    pub language: Option<Language>,
    pub quote: String,
}

impl Request {
    /// Too short to say much of the work that it asks for.
    pub fn is_short(&self) -> bool {
        self.terms.len() <= SHORT_REQUEST_TERMS
    }

    /// `text`, together with an `earlier` message that has had no answer either.
    pub fn read(text: &str, earlier: Option<Box<Self>>) -> Self {
        let (terms, language) = Bag::read([text]);
        let earlier = earlier.unwrap_or_default();
        let says_more = terms.len() >= earlier.terms.len();
        Self {
            terms: Bag::sum([&terms, &earlier.terms]).capped(2 * TERMS_A_TURN),
            language: language.or(earlier.language),
            quote: if says_more {
                clip(text.trim(), QUOTE_CHARS).to_owned()
            } else {
                earlier.quote
            },
        }
    }
}

impl Sample {
    pub fn of_turn(turn: &Turn, request: Option<Box<Request>>) -> Self {
        let tools = &turn.tools[..turn.tools.len().min(CALLS_KEPT)];
        let calls = tools.iter().map(|call| Call {
            tool: clip(&call.name, NAME_CHARS).to_owned(),
            count: 1.0,
            key: (!call.target.is_empty()).then(|| xxh3_64(call.target.as_bytes()) as u32),
            kind: call.kind,
            failed: call.error,
            target: call.target.clone(),
        });
        let mut sample = Self {
            turns: 1,
            unread: true,
            calls: calls.collect(),
            failures: Some(tools.iter().filter(|call| call.error).count() as f32),
            request,
            quote: turn.text.clone(),
            ..Self::default()
        };
        if sample.quoted_bytes() > UNREAD_BYTES {
            sample.read();
        }
        sample
    }

    /// Cuts an unread turn into terms, and keeps only the start of its text.
    pub fn read(&mut self) {
        let (prose, language) = Bag::read([self.quote.as_str()]);
        let (targets, _) = Bag::read(self.calls.iter().map(|call| call.target.as_str()));
        (self.prose, self.targets) = (prose.capped(TERMS_A_TURN), targets.capped(TERMS_A_TURN));
        (self.language, self.unread) = (language, false);
        shorten(&mut self.quote, QUOTE_CHARS);
        self.calls.iter_mut().for_each(|call| shorten(&mut call.target, TARGET_CHARS));
    }

    /// `said` is a `user` event that came with the window. Its terms count where the fingerprint
    /// has them too, since the fingerprint's may be hashes that nothing could match.
    pub fn of_fingerprint(window: &Fingerprint, said: Option<Box<Request>>) -> Self {
        let limit = TERMS_A_FINGERPRINT.min(TERMS_A_TURN * window.turns.min(100) as usize);
        let bag = |weights: &Weights| -> Bag {
            heaviest(weights, limit).map(|(key, weight)| (Term::label(key), weight)).collect()
        };
        let none = Weights::new();
        let (labels, embedding) = match &window.topic {
            Some(Topic::Labels(labels)) => (labels, Vec::new()),
            Some(Topic::Embedding(embedding)) => (&none, folded(embedding)),
            None => (&none, Vec::new()),
        };
        let calls: Vec<Call> = heaviest(&window.tools, CALLS_KEPT)
            .map(|(tool, count)| Call {
                tool: clip(tool, NAME_CHARS).to_owned(),
                count,
                ..Call::default()
            })
            .collect();
        let total: f32 = calls.iter().map(|call| call.count).sum();

        let mut request = said.unwrap_or_default();
        let echoed = window.vocabulary.keys().chain(labels.keys());
        let echoed = echoed.filter(|key| request.terms.contains(Term::word(key)));
        let echoed: Bag = echoed.map(|key| (Term::label(key), 1.0)).collect();
        request.terms = Bag::sum([&echoed, &bag(&window.user_vocabulary)]).capped(limit);

        let spelled = heaviest(&window.vocabulary, LABELS_SPELLED);
        let spelled = spelled.chain(heaviest(labels, LABELS_SPELLED));
        Self {
            form: Form::Fingerprints,
            turns: window.turns,
            calls,
            failures: window.tool_errors.map(|errors| total.min(errors as f32)),
            request: Some(request).filter(|request| !request.terms.is_empty()),
            prose: bag(&window.vocabulary),
            targets: bag(labels),
            embedding,
            quote: spelled.map(|(key, _)| key).filter(|key| key.len() <= NAME_CHARS).join("\n"),
            ..Self::default()
        }
    }

    /// Adjacent fingerprints as one.
    pub fn merged(parts: &[&Self]) -> Self {
        let requests = parts.iter().filter_map(|part| part.request.as_ref());
        let terms = Bag::sum(requests.map(|request| &request.terms));
        let mut embedding = Vec::new();
        for part in parts {
            embedding.resize(embedding.len().max(part.embedding.len()), 0.0);
            embedding.iter_mut().zip(&part.embedding).for_each(|(sum, value)| *sum += value);
        }
        Self {
            form: Form::Fingerprints,
            start: parts.first().map_or(0, |first| first.start),
            turns: turns_in(parts.iter().copied()),
            undone: parts.iter().all(|part| part.undone),
            request: (!terms.is_empty()).then(|| Box::new(Request { terms, ..Request::default() })),
            prose: Bag::sum(parts.iter().map(|part| &part.prose)),
            targets: Bag::sum(parts.iter().map(|part| &part.targets)),
            embedding,
            ..Self::default()
        }
    }

    pub fn end(&self) -> u64 {
        self.start.saturating_add(self.turns)
    }

    pub fn is_blank(&self) -> bool {
        let has_terms = !self.prose.is_empty() || !self.targets.is_empty();
        !has_terms && self.calls.is_empty() && self.embedding.is_empty()
    }

    pub fn call_count(&self) -> f64 {
        self.calls.iter().map(|call| f64::from(call.count)).sum()
    }

    /// Whether the user used `term`.
    pub fn asks(&self, term: Term) -> bool {
        self.request.as_ref().is_some_and(|request| request.terms.contains(term))
    }

    /// The terms of the agent's prose, and then those of its targets.
    pub fn terms(&self) -> impl Iterator<Item = Term> + Clone {
        self.prose.terms().chain(self.targets.terms())
    }

    pub fn calls_tool(&self, tool: &str) -> bool {
        self.calls.iter().any(|call| call.tool == tool)
    }

    /// Whether the agent used `term`, in its prose or in a target.
    pub fn mentions(&self, term: Term) -> bool {
        self.prose.contains(term) || self.targets.contains(term)
    }

    fn quoted_bytes(&self) -> usize {
        self.quote.len() + self.calls.iter().map(|call| call.target.len()).sum::<usize>()
    }

    /// Lets go of the text, once it is too old to be quoted.
    pub fn forget_quotes(&mut self) {
        self.quote = String::new();
        self.calls.iter_mut().for_each(|call| call.target = String::new());
    }
}

impl Call {
    pub fn writes(&self) -> bool {
        self.kind == Some(ToolKind::Write)
    }

    /// The same for two calls of one tool on one target.
    pub fn identity(&self) -> Option<(&str, u32)> {
        Some((&self.tool, self.key?))
    }

    /// As a person would read it.
    pub fn spelled(&self) -> String {
        format!("{} {}", self.tool, self.target.split_whitespace().join(" ")).trim_end().to_owned()
    }
}

pub fn turns_in<'a>(samples: impl IntoIterator<Item = &'a Sample>) -> u64 {
    samples.into_iter().fold(0, |turns, sample| turns.saturating_add(sample.turns))
}

fn shorten(text: &mut String, chars: usize) {
    if text.len() > chars {
        *text = clip(text, chars).to_owned();
    }
}

fn heaviest(weights: &Weights, limit: usize) -> impl Iterator<Item = (&str, f32)> {
    let entries = weights.iter().map(|(key, weight)| (key.as_str(), weight.min(HEAVIEST) as f32));
    entries.filter(|entry| entry.1 > 0.0).sorted_by(|a, b| b.1.total_cmp(&a.1)).take(limit)
}

/// Scaled to unit length, with a long one folded by a count sketch, which keeps angles.
fn folded(embedding: &[f64]) -> Vec<f32> {
    let largest = embedding.iter().fold(0.0, |largest, value| value.abs().max(largest));
    let mut folded = vec![0.0; embedding.len().min(EMBEDDING_DIMENSIONS)];
    for (index, value) in embedding.iter().enumerate() {
        let sign = if xxh3_64(&(index as u64).to_le_bytes()) & 1 == 0 { 1.0 } else { -1.0 };
        folded[index % EMBEDDING_DIMENSIONS] += sign * value / largest;
    }
    let length = folded.iter().map(|value| value * value).sum::<f64>().sqrt();
    if !length.is_normal() {
        return Vec::new();
    }
    folded.iter().map(|value| (value / length) as f32).collect()
}
