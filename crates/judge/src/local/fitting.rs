//! The local model's evidence before it is decided on, for `examples/fit.rs`.

use std::error::Error;

pub use super::decision::{Chances, Evidence, FITTED, Features, Weights};
pub use super::network::Inference;
use super::reader::{Reader, Reading};
use super::{Loaded, Source, claim, language};

pub struct Probe(Loaded);

impl Probe {
    pub fn load(source: &Source) -> Result<Self, Box<dyn Error + Send + Sync>> {
        Ok(Self(Loaded::new(source)?))
    }

    /// `None` for a claim that the judge refuses, or reads in several parts.
    pub fn evidence(
        &self,
        claims: &[&str],
        text: &str,
    ) -> Result<Vec<Option<Evidence>>, Box<dyn Error + Send + Sync>> {
        if language::is_foreign(text) {
            return Ok(vec![None; claims.len()]);
        }
        self.0.threads.install(|| {
            let mut reader = Reader::new(&self.0.network, text);
            let read = |claim: &&str| {
                let parts = claim::parts(claim).unwrap_or_default();
                let [whole] = parts.as_slice() else { return Ok(None) };
                match reader.read(whole)? {
                    Reading::Read { evidence, .. } => Ok(Some(evidence)),
                    Reading::Foreign | Reading::Blank => Ok(None),
                }
            };
            claims.iter().map(read).collect()
        })
    }
}
