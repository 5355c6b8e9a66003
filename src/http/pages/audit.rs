//! The forgetting audit in words that claim no more than was shown.

use seamwatch_model::fleet::Accounting;
use seamwatch_model::forgetting::Audit;
use seamwatch_model::text::grouped;

use super::elements::Tone;

/// Matching counts prove less than ids, and either proves less without the barrier.
pub fn state(audit: &Audit) -> Option<(Tone, &'static str)> {
    Some(match (Accounting::of(audit)?, audit.is_by_id()) {
        (Accounting::Proven, true) => (Tone::Good, "Ids match, order proven"),
        (Accounting::Proven, false) => (Tone::Neutral, "Order proven, ids not checked"),
        (Accounting::OrderUnproven, true) => (Tone::Neutral, "Ids match, order unproven"),
        (Accounting::OrderUnproven, false) => (Tone::Neutral, "Counts match, order unproven"),
        (Accounting::Unobserved, _) => (Tone::Critical, "Unobserved"),
    })
}

/// The records that matter most, counted.
pub fn tally(audit: &Audit) -> String {
    let counts = &audit.forgetting;
    match (counts.unexplained, stayed(audit)) {
        _ if counts.record_delta.is_none() => "Not known".to_owned(),
        (0, 0) => format!("{} traced", grouped(counts.traced)),
        (0, stayed) => format!("{} stayed", grouped(stayed)),
        (untraced, _) => format!("{} untraced", grouped(untraced)),
    }
}

/// For a boundary of a store, where no finding speaks.
pub fn headline(audit: &Audit) -> &'static str {
    match Accounting::of(audit) {
        Some(Accounting::Unobserved) | None => "Records not accounted for",
        _ if audit.forgetting.unexplained > 0 || stayed(audit) > 0 => "Within the tolerance",
        _ if audit.is_by_id() => "Every record is accounted for",
        _ => "The counts of records match",
    }
}

/// What a window that adds up has still not shown.
pub fn unchecked(audit: &Audit) -> Vec<&'static str> {
    let Some(accounting) = Accounting::of(audit).filter(|it| *it != Accounting::Unobserved) else {
        return Vec::new();
    };
    let which = (!audit.is_by_id()).then_some("which records went, since no reading's ids show it");
    let order = (accounting == Accounting::OrderUnproven)
        .then_some("that the forgets were safe first, since no receipt proves it");
    which.into_iter().chain(order).collect()
}

fn stayed(audit: &Audit) -> u64 {
    audit.deletion.as_ref().map_or(0, |deletion| deletion.stayed.count)
}
