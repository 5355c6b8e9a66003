//! Puts a regression into the words of an alert.

use itertools::Itertools;
use seamwatch_model::finding::{Finding, FindingKind, Severity};
use seamwatch_model::fleet::{CostUnit, Measurement, Trend, Version};
use seamwatch_model::recommendation::{Action, Recommendation};
use serde_json::json;

/// One for each measure in which `version` is clearly worse.
pub fn findings(
    version: &Version,
    baseline: &Version,
    unit: CostUnit,
    severity: Severity,
) -> Vec<Finding> {
    let finding = |new: &Measurement| {
        let (measure, after, before) = (new.measure, new.estimate?, new.baseline?);
        Some(Finding {
            kind: FindingKind::VersionRegression,
            severity,
            repaired: false,
            superseded: false,
            false_alarm: false,
            repeats: 0,
            message: format!(
                "{} went from {} on {} to {} on {}, over {} and {} sessions.",
                measure.title(),
                measure.show(before.mean, unit),
                baseline.version,
                measure.show(after.mean, unit),
                version.version,
                before.sessions,
                after.sessions,
            ),
            evidence: json!({
                "measure": measure, "baseline": baseline.version, "version": version.version,
                "before": before, "after": after, "p_value": new.p_value,
            }),
            pin: None,
            timestamp: version.last_boundary_at,
            position: 0,
        })
    };
    version.measures.iter().filter(|new| new.trend == Trend::Worse).filter_map(finding).collect()
}

pub fn recommendation(version: &Version, baseline: &Version) -> Recommendation {
    let worse = version.measures.iter().filter(|it| it.trend == Trend::Worse);
    let reason = format!(
        "{new} does worse than {old} on {measures}. Look at what changed between them, and \
         consider deploying {old} again.",
        new = version.version,
        old = baseline.version,
        measures = worse.map(|it| it.measure.title().to_lowercase()).join(" and "),
    );
    Recommendation { action: Action::Investigate, reason, ..Recommendation::default() }
}
