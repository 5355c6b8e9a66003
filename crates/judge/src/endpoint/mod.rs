//! The user's own model, behind an OpenAI-compatible chat endpoint.

mod answer;
mod chat;
mod question;

use std::time::Instant;

use seamwatch_model::judgement::{Doubt, Judgement, Tier};
use url::Position;

pub use self::chat::Endpoint;
use self::chat::Failure;
use crate::pause::Pause;
use crate::text::Text;
use crate::{Model, http};

/// Raise it with any change that can alter a judgement.
const METHOD: u32 = 1;

const CLAIM_BYTES: usize = 8 << 10;

pub struct EndpointJudge {
    endpoint: Endpoint,
    pause: Pause,
}

impl Model for EndpointJudge {
    fn id(&self) -> String {
        let address = &self.endpoint.completions()[Position::BeforeHost..Position::AfterPath];
        format!("{}@{address}#{METHOD}", self.endpoint.model)
    }

    fn judge(&self, claims: &[&str], text: &str) -> Vec<Judgement> {
        let mut judgements = Vec::new();
        if !self.pause.holds(Instant::now())
            && let Err(failure) = self.judge_into(&mut judgements, claims, text)
        {
            let error = http::explained(&failure);
            tracing::warn!(judge = self.id(), error, "the judge's endpoint gave no answer");
            self.pause.begin(Instant::now(), failure.pause());
        }
        let unanswered = Judgement::unknown(Tier::Endpoint, Doubt::ModelUnavailable);
        judgements.resize(claims.len(), unanswered);
        judgements
    }
}

impl EndpointJudge {
    pub fn new(endpoint: Endpoint) -> Self {
        Self { endpoint, pause: Pause::default() }
    }

    /// Each claim has a request of its own, so that its judgement does not depend on the others.
    fn judge_into(
        &self,
        judgements: &mut Vec<Judgement>,
        claims: &[&str],
        whole: &str,
    ) -> Result<(), Failure> {
        let client = self.endpoint.client()?;
        let text = Text::new(whole);
        for claim in claims {
            if claim.len() > CLAIM_BYTES {
                judgements.push(Judgement::unknown(Tier::Endpoint, Doubt::Unsure));
                continue;
            }
            let shown = question::shown(whole, &text, claim);
            let body = question::body(&self.endpoint.model, claim, &shown);
            let reply = self.endpoint.ask(&client, &body)?;
            judgements.push(answer::read(&reply, &text).unwrap_or_else(|error| {
                tracing::warn!(judge = self.id(), %error, "the judge's answer was discarded");
                Judgement::unknown(Tier::Endpoint, Doubt::BadAnswer)
            }));
        }
        Ok(())
    }
}
