//! Seeded fuzz tests. Each damages valid input, and checks what must hold for any input.
//! Those of private parsers lie beside them, and every name starts with `fuzz_`.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SEAMWATCH_FUZZ_SECONDS` | Runs each test for this long, in place of a few hundred cases |
//! | `SEAMWATCH_FUZZ_SEED` | The seed of the first case, 0 by default. Each next case takes the next |

#![allow(clippy::unwrap_used, reason = "only tests call it")]

mod mutator;
mod run;
mod samples;
#[cfg(test)]
mod tests;

pub use mutator::Mutator;
pub use run::fuzz;
