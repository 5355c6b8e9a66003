//! Retention, erasure and checks of the store.

mod check;
mod removal;

pub(super) use self::removal::start;
