//! Tells a session to an analyzer in tests, with events written as they are sent.

use std::time::Duration;

use seamwatch_model::event::{Event, SessionKey};
use seamwatch_model::finding::{Finding, FindingKind};
use seamwatch_model::judgement::{Judgements, Question};
use seamwatch_model::log::Head;
use seamwatch_model::session::Session;
use seamwatch_model::settings::Settings;
use seamwatch_model::time::Timestamp;
use serde_json::{Value, json};

use super::Analyzer;

pub struct Story {
    pub analyzer: Analyzer,
    pub settings: Settings,
    pub judgements: Judgements,
    /// Every question left for a model so far.
    pub questions: Vec<Question>,
    head: Head,
    clock: Timestamp,
}

impl Story {
    pub fn new() -> Self {
        Self::with(Settings::default())
    }

    pub fn with(settings: Settings) -> Self {
        let analyzer = Analyzer::new(SessionKey::new("agent", "story"));
        Self {
            analyzer,
            settings,
            judgements: Judgements::default(),
            questions: Vec::new(),
            head: Head::EMPTY,
            clock: Timestamp::default(),
        }
    }

    pub fn pause(&mut self, duration: Duration) {
        self.clock = self.clock + duration;
    }

    /// As [`Self::observe`]. The state is then saved and restored, so that every story also shows
    /// that a restart changes nothing.
    pub fn tell(&mut self, events: impl IntoIterator<Item = Value>) -> Session {
        self.observe(events);
        let session = self.analyzer.session(&self.settings);
        self.analyzer = Analyzer::restore(&self.analyzer.save().unwrap()).unwrap();
        assert_eq!(self.analyzer.session(&self.settings), session);
        session
    }

    /// Takes one request's events, a millisecond apart. A compaction with the id `c` gets the
    /// receipt `receipt-c`.
    pub fn observe(&mut self, events: impl IntoIterator<Item = Value>) {
        let commit = self.head.events + 1;
        for mut fields in events {
            self.pause(Duration::from_millis(1));
            let is_compaction = fields["type"] == "compaction";
            fields["agent"] = json!("agent");
            fields["session"] = json!("story");
            let mut event: Event = serde_json::from_value(fields).unwrap();
            event.timestamp.get_or_insert(self.clock);
            let mut entry = self.head.admit(event, self.clock);
            entry.commit = commit;
            entry.receipt =
                entry.id.as_ref().filter(|_| is_compaction).map(|id| format!("receipt-{id}"));
            self.analyzer.observe(&entry, &self.settings, &self.judgements);
        }
        self.questions.extend(self.analyzer.take_questions());
    }
}

pub fn kinds(findings: &[Finding]) -> Vec<FindingKind> {
    findings.iter().map(|finding| finding.kind).collect()
}

pub fn summary(text: &str) -> Value {
    json!({"type": "compaction", "summary_text": text, "trigger": "auto"})
}

pub fn opaque() -> Value {
    json!({"type": "compaction"})
}

pub fn user(text: &str) -> Value {
    json!({"type": "user", "text": text})
}

pub fn say(text: &str) -> Value {
    json!({"type": "turn", "text": text})
}

pub fn call(target: &str) -> Value {
    json!({"type": "turn", "tools": [{"name": "Bash", "target": target}]})
}

/// The findings of one kind, each as its generation and whether it stands.
pub fn found(session: &Session, kind: FindingKind) -> Vec<(u64, bool)> {
    let inner = session.boundaries.iter().map(|boundary| (boundary.generation, &boundary.findings));
    let places = [(0, &session.overview.findings)].into_iter().chain(inner);
    let of_kind = |(generation, findings): (u64, &Vec<Finding>)| {
        let matching = findings.iter().filter(|finding| finding.kind == kind);
        matching.map(|finding| (generation, finding.stands())).collect::<Vec<_>>()
    };
    places.flat_map(of_kind).collect()
}
