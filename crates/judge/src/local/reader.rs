//! Reads claims against one text.

use candle_core::Result;
use seamwatch_model::judgement::{Doubt, Judgement, Tier};
use seamwatch_model::survival::PinStatus;

use super::decision::{Evidence, FITTED};
use super::network::{Inference, Network};
use super::search::{Hit, Search};
use super::{language, premise, unknown};
use crate::text::{Text, identifiers, plain};

/// How many passages of a premise are read alone, at most, to find the one that decided.
const CANDIDATES: usize = 3;
/// The log odds, about twenty to one, at which a passage entails a claim beyond doubt.
const PLAINLY: f32 = 3.0;

pub struct Reader<'a> {
    network: &'a Network,
    text: Text<'a>,
    lower_case: String,
    search: Option<Search<'a>>,
}

pub enum Reading<'a> {
    Foreign,
    /// The text has no words.
    Blank,
    Read {
        evidence: Evidence,
        premise: Vec<Hit<'a>>,
    },
}

impl<'a> Reader<'a> {
    pub fn new(network: &'a Network, text: &'a str) -> Self {
        Self { network, text: Text::new(text), lower_case: text.to_lowercase(), search: None }
    }

    pub fn judge(&mut self, claim: &str) -> Result<Judgement> {
        let (evidence, premise) = match self.read(claim)? {
            Reading::Foreign => return Ok(unknown(Doubt::Language)),
            Reading::Blank => return Ok(decided(PinStatus::Lost, None)),
            Reading::Read { evidence, premise } => (evidence, premise),
        };
        let status = FITTED.decide(&evidence);
        let sentence = match status {
            PinStatus::Kept => self.deciding(&premise, claim, |alone| alone.entails)?,
            PinStatus::Changed => self.deciding(&premise, claim, |alone| alone.contradicts)?,
            PinStatus::Lost => None,
            _ => return Ok(unknown(Doubt::Unsure)),
        };
        Ok(decided(status, sentence))
    }

    pub fn read(&mut self, claim: &str) -> Result<Reading<'a>> {
        let search = match self.search.take() {
            Some(search) if !self.text.is_long() => search,
            _ => Search::new(self.network, &self.text.read_for(claim))?,
        };
        let search = self.search.insert(search);
        if language::seems_foreign(claim, |word| self.network.knows(word) || search.has(word)) {
            return Ok(Reading::Foreign);
        }

        let premise = premise::choose(self.network, search.hits(self.network, claim)?)?;
        let Some(best) = premise.first() else { return Ok(Reading::Blank) };
        let is_absent = |name: &str| !self.lower_case.contains(&name.to_lowercase());
        let evidence = Evidence {
            inference: self.infer(&premise, claim)?,
            coverage: best.coverage,
            lacks_identifier: identifiers(claim).any(is_absent),
        };

        // Passages about other things can blur one that says it plainly.
        if premise.len() > 1 && FITTED.decide(&evidence) == PinStatus::Unknown {
            let alone = Evidence { inference: self.infer(&[*best], claim)?, ..evidence };
            if alone.inference.entails > PLAINLY && FITTED.decide(&alone) == PinStatus::Kept {
                return Ok(Reading::Read { evidence: alone, premise: vec![*best] });
            }
        }
        Ok(Reading::Read { evidence, premise })
    }

    /// The first passage that supports the status by itself, or else the one that comes nearest.
    fn deciding(
        &self,
        premise: &[Hit<'a>],
        claim: &str,
        support: impl Fn(Inference) -> f32,
    ) -> Result<Option<&'a str>> {
        if let [only] = premise {
            return Ok(Some(only.passage.text));
        }
        let mut sentence = None;
        let mut strongest = f32::NEG_INFINITY;
        for &hit in premise.iter().take(CANDIDATES) {
            let strength = support(self.infer(&[hit], claim)?);
            if strength > strongest {
                sentence = Some(hit.passage.text);
                strongest = strength;
            }
            if strength > 0.0 {
                break;
            }
        }
        Ok(sentence)
    }

    fn infer(&self, hits: &[Hit<'_>], claim: &str) -> Result<Inference> {
        self.network.infer(&premise::write(hits), &plain(claim))
    }
}

fn decided(status: PinStatus, sentence: Option<&str>) -> Judgement {
    Judgement { status, tier: Tier::LocalModel, sentence: sentence.map(str::to_owned), doubt: None }
}
