//! The models that read a claim against a text: one that runs in the process, and the user's own
//! behind an OpenAI-compatible endpoint.
//!
//! No failure is an error here. It is logged once, and the claim is `unknown` with the reason.

mod endpoint;
mod http;
mod local;
mod pause;
mod text;

pub use endpoint::Endpoint;
use endpoint::EndpointJudge;
use local::LocalJudge;
pub use local::{Hub, Source, fitting};
use seamwatch_model::judgement::Judgement;

pub struct Judge(Box<dyn Model>);

trait Model: Send + Sync {
    fn id(&self) -> String;
    fn judge(&self, claims: &[&str], text: &str) -> Vec<Judgement>;
}

impl Judge {
    /// Nothing is fetched or loaded until a claim needs it.
    pub fn local(source: Source) -> Self {
        Self(Box::new(LocalJudge::new(source)))
    }

    pub fn endpoint(endpoint: Endpoint) -> Self {
        Self(Box::new(EndpointJudge::new(endpoint)))
    }

    /// Names the model, its revision and the version of the method. A judgement may be reused
    /// under the same id, unless its doubt is `ModelUnavailable`, which can pass.
    pub fn id(&self) -> String {
        self.0.id()
    }

    /// Whether `text` still says each claim: a judgement for each, in order.
    ///
    /// This blocks, for minutes if the model must be fetched, so keep it off async threads. The
    /// local model serves one call at a time.
    pub fn judge(&self, claims: &[&str], text: &str) -> Vec<Judgement> {
        self.0.judge(claims, text)
    }
}
