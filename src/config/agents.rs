//! The analysis settings of each agent.

use std::collections::BTreeMap;

use seamwatch_model::calibration::FalseAlarmRate;
use seamwatch_model::event::Pin;
use seamwatch_model::finding::{FindingKind, Severity};
use seamwatch_model::forgetting::AuditSettings;
use seamwatch_model::recommendation::TextBudget;
use seamwatch_model::settings::{Prose, Settings};
use seamwatch_model::validation::Patterns;
use serde::Deserialize;

use super::{Config, JudgeChoice};

/// What one agent does differently from the top level of the file.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AgentConfig {
    false_alarm_rate: Option<FalseAlarmRate>,
    calibration: Option<String>,
    severity: BTreeMap<FindingKind, Severity>,
    forgetting: AuditOverrides,
    text_budget: Option<TextBudget>,
    prose: Option<Prose>,
    pins: Vec<Pin>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AuditOverrides {
    tolerance: Option<u64>,
    strict_barrier: Option<bool>,
}

impl AuditOverrides {
    fn over(&self, usual: &AuditSettings) -> AuditSettings {
        AuditSettings {
            tolerance: self.tolerance.unwrap_or(usual.tolerance),
            strict_barrier: self.strict_barrier.unwrap_or(usual.strict_barrier),
        }
    }
}

impl Config {
    /// The agent's settings with the built-in calibration. Stored ones are for the service to add.
    pub fn settings_for(&self, agent: &str) -> Settings {
        let own = self.agents.get(agent).cloned().unwrap_or_default();
        Settings {
            false_alarm_rate: own.false_alarm_rate.unwrap_or(self.false_alarm_rate),
            calibration: None,
            history_removed: false,
            severity: self.severity.clone().into_iter().chain(own.severity).collect(),
            forgetting: own.forgetting.over(&self.forgetting),
            pins: own.pins,
            prices: self.prices.clone(),
            text_budget: own.text_budget.unwrap_or(self.text_budget),
            prose: self.prose_for(agent),
            judge_off: matches!(self.judge(), JudgeChoice::Off),
        }
    }

    pub fn prose_for(&self, agent: &str) -> Prose {
        self.agents.get(agent).and_then(|own| own.prose).unwrap_or(self.prose)
    }

    /// The stored calibration that the agent is held to. `None` means its newest.
    pub fn calibration_for(&self, agent: &str) -> Option<&str> {
        self.agents.get(agent)?.calibration.as_deref()
    }
}

pub(super) fn validate(config: &Config) -> Result<(), String> {
    for (agent, own) in &config.agents {
        for pin in &own.pins {
            pin.validate(&mut Patterns::default())
                .map_err(|cause| format!("the pin {:?} of agent {agent:?}: {cause}", pin.key))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_agent_overrides_only_what_it_names() {
        let config = Config::parse(
            r#"false_alarm_rate = 0.05
               severity = { loop = "warning", stalled = "warning" }
               forgetting.strict_barrier = true
               agents.bot = { severity.loop = "info", prose = "hash", forgetting.tolerance = 2 }"#,
        )
        .unwrap();
        let (bot, other) = (config.settings_for("bot"), config.settings_for("other"));
        assert_eq!(bot.false_alarm_rate.get(), 0.05);
        assert_eq!((bot.prose, other.prose), (Prose::Hash, Prose::Keep));
        assert_eq!(bot.severity_of(FindingKind::Loop), Severity::Info);
        assert_eq!(bot.severity_of(FindingKind::Stalled), Severity::Warning);
        assert_eq!(other.severity_of(FindingKind::Loop), Severity::Warning);
        assert_eq!(bot.forgetting, AuditSettings { tolerance: 2, strict_barrier: true });
    }

    #[test]
    fn a_pattern_that_would_forbid_everything_is_refused() {
        let config = Config::parse("agents.bot.pins = [{ key = 'k', forbid = '' }]").unwrap();
        assert_eq!(
            validate(&config).unwrap_err(),
            r#"the pin "k" of agent "bot": `forbid` must not be blank"#
        );
    }
}
