//! Retention, erasure and checks of the store.

mod check;
mod refiling;
mod removal;

pub(super) use self::removal::start;
