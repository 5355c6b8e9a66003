//! Experiments on recorded sessions: placebo boundaries and injected faults, from which
//! calibrations are fitted and settings are tried out.

mod backtest;
mod cuts;
mod faults;
mod fit;
mod groups;
mod logistic;
mod training;
mod variants;

#[cfg(test)]
pub use backtest::placebo_p_values;
pub use backtest::{Share, try_out};
pub use cuts::Recording;
pub use faults::Fault;
pub use fit::{Plan, fit};
