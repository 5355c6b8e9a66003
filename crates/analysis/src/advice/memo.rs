//! The latest reinjection. One can stand for hundreds of turns, and few of them change its words.

use std::hash::{DefaultHasher, Hash, Hasher};

use seamwatch_model::event::Payload;
use seamwatch_model::recommendation::{Action, Recommendation};

use super::decision::Decision;
use super::{Context, compose};
use crate::step::Step;

#[derive(Debug, Clone, Default)]
pub struct Memo(Option<Box<Composed>>);

#[derive(Debug, Clone)]
struct Composed {
    inputs: u64,
    recommendation: Recommendation,
}

impl Memo {
    /// Any event but a turn may change the pins or the user's words.
    pub fn observe(&mut self, step: &Step<'_>) {
        use Payload::{Fingerprint, ToolCall, Turn};
        let is_turn = matches!(step.entry.payload, Turn(_) | ToolCall(_) | Fingerprint(_));
        if !is_turn || step.opens.is_some() {
            self.0 = None;
        }
    }

    /// As [`compose::recommendation`].
    pub fn compose(&mut self, decision: &Decision<'_>, context: &Context<'_>) -> Recommendation {
        if decision.action != Action::Reinject {
            return compose::recommendation(decision, context);
        }
        let inputs = digest(decision, context);
        self.0.take_if(|composed| composed.inputs != inputs);
        let compose = || {
            let recommendation = compose::recommendation(decision, context);
            Box::new(Composed { inputs, recommendation })
        };
        self.0.get_or_insert_with(compose).recommendation.clone()
    }
}

/// All that a turn can change of what a reinjection says.
fn digest(decision: &Decision<'_>, context: &Context<'_>) -> u64 {
    let ledger = context.ledger;
    let mut hasher = DefaultHasher::new();
    ledger.said.is_answered().hash(&mut hasher);
    for (_, finding) in &decision.grounds {
        (finding.kind, finding.position, &finding.pin).hash(&mut hasher);
    }
    for effect in ledger.effects.newest_first().filter(|it| !it.presence.is_kept()) {
        (effect.identity, effect.may_be_running).hash(&mut hasher);
    }
    for known in ledger.knowledge.relied_on().filter(|it| !it.presence.is_kept()) {
        known.text.hash(&mut hasher);
    }
    hasher.finish()
}
