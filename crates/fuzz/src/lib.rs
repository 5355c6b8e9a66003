//! Seeded fuzz tests. Each damages valid input, and checks what must hold for any input.
//!
//! | Variable | Effect |
//! |---|---|
//! | `SEAMWATCH_FUZZ_SECONDS` | Runs each test for this long, in place of a few hundred cases |
//! | `SEAMWATCH_FUZZ_SEED` | The seed of the first case, 0 by default. Each next case takes the next |

#![cfg(test)]

mod analysis;
mod events;
mod files;
mod mutator;
mod otlp;
mod run;
