//! The judge through its interface, against servers on the loopback address.

mod endpoint;
mod files;
mod server;

use seamwatch_model::judgement::{Doubt, Judgement};

fn doubts(judgements: &[Judgement]) -> Vec<Option<Doubt>> {
    judgements.iter().map(|judgement| judgement.doubt).collect()
}
