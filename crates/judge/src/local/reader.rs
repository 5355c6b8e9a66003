//! Reads claims against one text.

use candle_core::Result;
use seamwatch_model::judgement::{Doubt, Judgement, Tier};
use seamwatch_model::survival::PinStatus;

use super::network::Network;
use super::search::Search;
use super::{decision, language, premise};
use crate::text::{Text, plain};

/// How many of the best passages are considered for a premise.
const HITS: usize = 8;

pub struct Reader<'a> {
    network: &'a Network,
    text: Text<'a>,
    search: Option<Search<'a>>,
}

impl<'a> Reader<'a> {
    pub fn new(network: &'a Network, text: &'a str) -> Self {
        Self { network, text: Text::new(text), search: None }
    }

    pub fn judge(&mut self, claim: &str) -> Result<Judgement> {
        let claim = plain(claim);
        let search = match self.search.take() {
            Some(search) if !self.text.is_long() => search,
            _ => Search::new(self.network, &self.text.read_for(&claim))?,
        };
        let mut hits = self.search.insert(search).hits(self.network, &claim)?;
        hits.truncate(HITS);
        let Some(best) = hits.first() else { return Ok(decided(PinStatus::Lost, None)) };

        let chosen = premise::fitting(self.network, &hits)?;
        let together = self.network.infer(&premise::write(&chosen), &claim)?;
        let status =
            decision::decide(&[together.entails, together.contradicts, best.coverage, 1.0]);
        Ok(match status {
            PinStatus::Kept => decided(status, Some(best.passage.text)),
            _ if language::seems_foreign(&claim, |word| self.network.knows(word)) => {
                Judgement::unknown(Tier::LocalModel, Doubt::Language)
            }
            PinStatus::Changed => decided(status, Some(best.passage.text)),
            PinStatus::Lost => decided(status, None),
            _ => Judgement::unknown(Tier::LocalModel, Doubt::Unsure),
        })
    }
}

fn decided(status: PinStatus, sentence: Option<&str>) -> Judgement {
    Judgement { status, tier: Tier::LocalModel, sentence: sentence.map(str::to_owned), doubt: None }
}
