//! Experiments on recorded sessions: placebo boundaries and injected faults, from which
//! calibrations are fitted and settings are tried out.

mod backtest;
mod cuts;
mod faults;
mod fit;
mod logistic;
mod variants;

pub use backtest::{Share, Trial, try_out};
pub use cuts::Recording;
pub use faults::Fault;
pub use fit::{Plan, TooLittle, fit, held_out};
