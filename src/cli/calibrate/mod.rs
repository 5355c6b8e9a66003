//! `seamwatch calibrate`.

pub(super) mod history;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use itertools::Itertools;
use seamwatch_analysis::drift::trials::{Plan, Recording, Share, fit};
use seamwatch_model::calibration::{BUILT_IN, Calibration, FalseAlarmRate};
use seamwatch_model::text::counted;

use self::history::{HistoryFlags, Sessions};
use super::terminal::harmless;
use crate::service::Clock;
use crate::store::Open;

const NAME_BYTES: usize = 64;

const EXAMPLES: &str = "\
Examples:
  seamwatch calibrate --agent support-bot --profile
  seamwatch calibrate runs/ --agent coder --name march
  seamwatch calibrate runs/ --refit --output calibration.json

An agent's new sessions use its newest calibration. `seamwatch rescore` applies it to old ones.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    history: HistoryFlags,
    /// What to call it: letters, digits, `-`, `_` and `.` [default: the date and time]
    #[arg(long, value_parser = name)]
    name: Option<String>,
    /// Carry the agent's usual habits, so that sessions too short to have a history get a verdict
    #[arg(long)]
    profile: bool,
    /// Also fit the weights of the signals, on injected faults, in place of the built-in ones
    #[arg(long)]
    refit: bool,
    /// Take each FILE as another team's work: even out their weights, and with --refit score each
    /// one's placebos without it, so that the rate holds for an agent that is none of them
    #[arg(long, requires_all = ["files", "output"])]
    groups: bool,
    /// Write it to this JSON file and store nothing
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

fn name(name: &str) -> Result<String, String> {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    if is_plain && (1..=NAME_BYTES).contains(&name.len()) {
        Ok(name.to_owned())
    } else {
        Err(format!("a name is 1 to {NAME_BYTES} bytes of letters, digits, `-`, `_` and `.`"))
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let name = args.name.clone().unwrap_or_else(|| {
        Clock::System
            .now()
            .to_utc()
            .to_rfc3339_opts(chrono::SecondsFormat::Secs, true)
            .replace(':', "")
    });
    let is_stored = args.output.is_none();
    ensure!(!is_stored || name != BUILT_IN, "the name {BUILT_IN:?} is taken: choose another");
    let groups = if args.groups { args.history.read_each()? } else { vec![args.history.read()?] };
    let agent = match only_agent(&groups) {
        Err(error) if is_stored => return Err(error),
        agent => agent.ok(),
    };
    let config = args.history.store.config()?;
    let rate =
        agent.map_or(config.false_alarm_rate, |agent| config.settings_for(agent).false_alarm_rate);

    let recordings = groups.iter().enumerate().flat_map(|(group, sessions)| {
        sessions.iter().map(move |(_, entries)| Recording::new(entries).in_group(group))
    });
    let recordings = recordings.collect_vec();
    let plan = Plan { name, refit: args.refit, profile: args.profile };
    let fit = fit(&recordings, &plan)?;
    let calibration = &fit.calibration;
    let mut out = io::stdout().lock();
    let sessions = counted(recordings.len() as u64, "session");
    writeln!(out, "Fitted {} to {sessions}.", plan.name)?;
    for (input, model) in &calibration.models {
        writeln!(out, "  {input}: {}", counted(model.null.placebos as u64, "placebo"))?;
    }

    if let Some(path) = &args.output {
        fs::write(path, serde_json::to_string_pretty(calibration)? + "\n")
            .with_context(|| format!("cannot write {}", path.display()))?;
        writeln!(out, "Written to {}.", path.display())?;
    } else if let Some(agent) = agent {
        store(&args.history, agent, calibration)?;
        writeln!(out, "Stored for {}.", harmless(agent))?;
        if let Some(held) = config.calibration_for(agent).filter(|held| *held != plan.name) {
            writeln!(out, "It is not in use: the config holds the agent to {}.", harmless(held))?;
        }
    }
    writeln!(out, "{}", held_out_line(fit.held_out(&recordings, &plan, rate), rate))?;
    Ok(ExitCode::SUCCESS)
}

fn only_agent(groups: &[Sessions]) -> anyhow::Result<&str> {
    let agents = groups.iter().flatten().map(|(key, _)| key.agent.as_str()).unique().collect_vec();
    match agents[..] {
        [agent] => Ok(agent),
        _ => bail!(
            "a calibration belongs to one agent: choose with --agent among {}",
            agents.iter().take(10).map(|agent| format!("{agent:?}")).join(", ")
        ),
    }
}

fn store(history: &HistoryFlags, agent: &str, calibration: &Calibration) -> anyhow::Result<()> {
    history.store.with_service(Open::OrCreate, async |service| {
        // Boundaries record the name, so it has to go on meaning the same thing.
        let name = &calibration.name;
        let taken = service.store.find_calibration(agent, Some(name)).await?.is_some();
        ensure!(!taken, "{agent:?} already has a calibration called {name:?}: choose another name");
        let mut tx = service.store.begin().await?;
        tx.put_calibration(agent, calibration, Clock::System.now()).await?;
        Ok(tx.commit().await?)
    })
}

fn held_out_line(alarms: Share, rate: FalseAlarmRate) -> String {
    let Some(share) = alarms.rate() else {
        return "False alarms were not checked: no session could be spared from the fit."
            .to_owned();
    };
    let (low, high) = alarms.interval();
    format!(
        "False alarms on sessions held out of the fit: {} of {} placebos, {:.1}% (95% interval \
         {:.1}% to {:.1}%), for a false_alarm_rate of {}.",
        alarms.alarms,
        alarms.cases,
        share * 100.0,
        low * 100.0,
        high * 100.0,
        rate.get()
    )
}
