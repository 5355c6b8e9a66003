//! Something wrong at a cut, before it becomes a finding.

use seamwatch_model::check::DraftFault;
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use seamwatch_model::text::sentences::{NAMED_CHARS, QUOTED_CHARS, excerpt};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::proof::Proof;
use crate::step::Step;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FindingKind,
    pub certainty: Certainty,
    pub message: String,
    /// An object, whose `sign` says which check found the fault.
    pub evidence: Value,
    /// What the session could go on to do that would make it firm.
    pub proof: Option<Proof>,
    /// Though it may not be firm, it is likely enough to have a draft written again.
    #[serde(skip)]
    pub is_worth_a_retry: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Certainty {
    /// So often harmless that it is reported only once it is proved.
    Suspected,
    Doubtful,
    Firm,
}

impl Fault {
    pub fn new(kind: FindingKind, sign: &str, message: impl Into<String>) -> Self {
        Self {
            kind,
            certainty: Certainty::Firm,
            message: message.into(),
            evidence: json!({ "sign": sign }),
            proof: None,
            is_worth_a_retry: false,
        }
    }

    pub fn quoting(self, field: &str, text: &str) -> Self {
        self.with(field, excerpt(text.trim(), QUOTED_CHARS))
    }

    pub fn with(mut self, field: &str, value: impl Into<Value>) -> Self {
        self.evidence[field] = value.into();
        self
    }

    pub fn firm_if(self, is_firm: bool) -> Self {
        Self { certainty: if is_firm { Certainty::Firm } else { Certainty::Doubtful }, ..self }
    }

    pub fn doubtful_until(self, proof: Proof) -> Self {
        Self { certainty: Certainty::Doubtful, proof: Some(proof), ..self }
    }

    pub fn suspected_until(self, proof: Proof) -> Self {
        Self { certainty: Certainty::Suspected, proof: Some(proof), ..self }
    }

    pub fn worth_a_retry(self) -> Self {
        Self { is_worth_a_retry: true, ..self }
    }

    /// Of several faults of one sign, the heaviest is told.
    pub fn weight(&self) -> (Certainty, bool) {
        (self.certainty, self.is_worth_a_retry)
    }

    /// A request that is lost does not, since it can be put back.
    pub fn rules_out_a_draft(&self) -> bool {
        self.kind != FindingKind::RequestLost
            && (self.certainty == Certainty::Firm || self.is_worth_a_retry)
    }

    /// One that is not firm is `info`, unless the settings give its kind a severity.
    pub fn finding(&self, step: &Step<'_>) -> Finding {
        let mut finding = step.finding(self.kind, &self.message, self.evidence.clone());
        if self.certainty < Certainty::Firm && !step.settings.severity.contains_key(&self.kind) {
            finding.severity = Severity::Info;
        }
        finding
    }
}

impl From<&Fault> for DraftFault {
    fn from(fault: &Fault) -> Self {
        let sign = fault.evidence["sign"].as_str().unwrap_or_default().to_owned();
        Self { kind: fault.kind, sign, message: fault.message.clone() }
    }
}

/// Recorded text as a message names it.
pub fn cited(text: &str) -> String {
    format!("“{}”", excerpt(text.trim(), NAMED_CHARS))
}
