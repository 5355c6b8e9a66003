//! Agents as a whole: gauges and the comparison of versions.

#[derive(Default)]
pub(super) struct Fleet {}

pub(super) fn start(_workers: &mut super::Workers) {}
