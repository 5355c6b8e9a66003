//! Retention, erasure and checks of the store.

pub(super) fn start(_workers: &mut super::Workers) {}
