//! `seamwatch backtest`.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use itertools::Itertools;
use seamwatch_analysis::Analyzer;
use seamwatch_analysis::drift::trials::{Fault, Recording, Share, try_out};
use seamwatch_model::calibration::{BUILT_IN, Calibration, FalseAlarmRate};
use seamwatch_model::drift::WINDOW_TURNS;
use seamwatch_model::event::SessionKey;
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;
use seamwatch_model::text::counted;
use serde::Serialize;

use super::calibrate::history::HistoryFlags;
use super::terminal::harmless;
use crate::config::Config;
use crate::store::Open;

const DAY_SECONDS: f64 = 86_400.0;

const EXAMPLES: &str = "\
Examples:
  seamwatch backtest --agent coder
  seamwatch backtest runs/ --rates 0.002,0.01 --json

Nothing is stored and nobody is notified. Recall is on faults injected into the history.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    history: HistoryFlags,
    /// The values of `false_alarm_rate` to try
    #[arg(long, value_delimiter = ',', value_parser = rate, default_value = "0.002,0.005,0.01,0.02,0.05")]
    rates: Vec<FalseAlarmRate>,
    /// A stored calibration, or `built-in` [default: the agent's own; for files, built-in]
    #[arg(long, value_name = "NAME")]
    calibration: Option<String>,
    /// A calibration written by `seamwatch calibrate --output`
    #[arg(long, value_name = "FILE", conflicts_with = "calibration")]
    calibration_file: Option<PathBuf>,
    /// Print a JSON array with one object for each agent
    #[arg(long)]
    json: bool,
}

fn rate(text: &str) -> Result<FalseAlarmRate, String> {
    text.parse::<f64>().map_err(|error| error.to_string())?.try_into()
}

#[derive(Serialize)]
struct Backtest {
    agent: String,
    calibration: String,
    sessions: usize,
    /// Those that were tested.
    boundaries: usize,
    /// From the first timestamp that the agent gave to the last.
    days: f64,
    settings: Vec<AtRate>,
}

#[derive(Serialize)]
struct AtRate {
    false_alarm_rate: f64,
    /// For drift at the boundaries that the history really has.
    alerts: usize,
    /// Null for a history of less than a day.
    alerts_a_week: Option<f64>,
    placebos: Share,
    redirects: Share,
    faults: BTreeMap<Fault, Share>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.history.store.config()?;
    let history = args.history.read()?;
    let mut backtests = Vec::new();
    for sessions in history.chunk_by(|one, other| one.0.agent == other.0.agent) {
        let agent = &sessions[0].0.agent;
        let calibration = calibration(&args, &config, agent)?;
        let settings = Settings { calibration, ..config.settings_for(agent) };
        backtests.push(backtest(agent, sessions, &settings, &args.rates));
    }
    let text = match args.json {
        true => serde_json::to_string_pretty(&backtests)?,
        false => backtests.iter().map(table).join("\n\n"),
    };
    writeln!(io::stdout(), "{text}")?;
    Ok(ExitCode::SUCCESS)
}

fn calibration(args: &Args, config: &Config, agent: &str) -> anyhow::Result<Option<Calibration>> {
    if let Some(path) = &args.calibration_file {
        let read = || {
            anyhow::Ok(serde_json::from_str(
                fs::read_to_string(path)?.trim_start_matches('\u{feff}'),
            )?)
        };
        return read().map(Some).with_context(|| format!("cannot read {}", path.display()));
    }
    let name = args.calibration.as_deref().or(config.calibration_for(agent));
    if name == Some(BUILT_IN) || (args.calibration.is_none() && !args.history.files.is_empty()) {
        return Ok(None);
    }
    args.history.store.with_service(Open::ReadOnly, async |service| {
        match (service.store.find_calibration(agent, name).await?, name) {
            (Some((name, _)), _) => Ok(service.store.calibration(agent, &name).await?),
            (None, Some(name)) => anyhow::bail!("{agent:?} has no calibration called {name:?}"),
            (None, None) => Ok(None),
        }
    })
}

fn backtest(
    agent: &str,
    sessions: &[(SessionKey, Vec<Entry>)],
    settings: &Settings,
    rates: &[FalseAlarmRate],
) -> Backtest {
    let tested = sessions.iter().map(|(key, entries)| tests(key, entries, settings)).collect_vec();
    let recordings = sessions.iter().map(|(_, entries)| Recording::new(entries)).collect_vec();
    let trial = try_out(&recordings, settings.calibration.as_ref());
    let timed = sessions.iter().flat_map(|(_, entries)| entries).filter(|entry| entry.timed);
    let span = timed.map(|entry| entry.timestamp).minmax().into_option();
    let days = span.map_or(0.0, |(first, last)| last.since(first).as_secs_f64() / DAY_SECONDS);

    let at_rate = |&rate: &FalseAlarmRate| {
        let alerts: usize = tested.iter().map(|tests| alerts(tests, rate)).sum();
        let faults = trial.faults.iter().map(|(fault, cases)| (*fault, Share::at(cases, rate)));
        AtRate {
            false_alarm_rate: rate.get(),
            alerts,
            alerts_a_week: (days >= 1.0).then(|| alerts as f64 * 7.0 / days),
            placebos: Share::at(&trial.placebos, rate),
            redirects: Share::at(&trial.redirects, rate),
            faults: faults.collect(),
        }
    };
    Backtest {
        agent: agent.to_owned(),
        calibration: settings.calibration.as_ref().map_or(BUILT_IN, |own| &own.name).to_owned(),
        sessions: sessions.len(),
        boundaries: tested.iter().map(Vec::len).sum(),
        days,
        settings: rates.iter().map(at_rate).collect(),
    }
}

/// The turn and the p-value of each boundary that was tested.
fn tests(key: &SessionKey, entries: &[Entry], settings: &Settings) -> Vec<(u64, f64)> {
    let mut analyzer = Analyzer::new(key.clone());
    entries.iter().for_each(|entry| analyzer.observe(entry, settings, &Judgements::default()));
    let boundaries = analyzer.boundaries();
    boundaries.filter_map(|boundary| Some((boundary.turn, boundary.behaviour.p_value?))).collect()
}

/// Drift seen from boundaries whose windows overlap is one alert.
fn alerts(tests: &[(u64, f64)], rate: FalseAlarmRate) -> usize {
    let drifted = tests.iter().filter(|(_, p_value)| *p_value <= rate.get()).collect_vec();
    drifted.chunk_by(|earlier, later| later.0 - earlier.0 < WINDOW_TURNS).count()
}

fn table(backtest: &Backtest) -> String {
    let row = |label: &str, cell: &dyn Fn(&AtRate) -> Option<String>| {
        let cells = backtest.settings.iter().map(|at_rate| cell(at_rate).unwrap_or("-".to_owned()));
        format!("{label:<34}{}", cells.map(|cell| format!("{cell:>8}")).join(""))
    };
    let shares = |label: &str, share: &dyn Fn(&AtRate) -> Share| {
        let cases = backtest.settings.first().map_or(0, |at_rate| share(at_rate).cases);
        let cell = |at_rate: &AtRate| Some(format!("{:.1}%", share(at_rate).rate()? * 100.0));
        row(&format!("  {label} ({cases})"), &cell)
    };
    let mut lines = vec![
        format!(
            "{}: {} over {:.1} days, tested boundaries: {}, calibration: {}",
            harmless(&backtest.agent),
            counted(backtest.sessions as u64, "session"),
            backtest.days,
            backtest.boundaries,
            harmless(&backtest.calibration),
        ),
        row("false_alarm_rate", &|at_rate| Some(at_rate.false_alarm_rate.to_string())),
        row("Drift alerts", &|at_rate| Some(at_rate.alerts.to_string())),
        row("Drift alerts a week", &|at_rate| Some(format!("{:.1}", at_rate.alerts_a_week?))),
        "False alarms".to_owned(),
        shares("nothing compacted", &|at_rate| at_rate.placebos),
        shares("the user changes task", &|at_rate| at_rate.redirects),
        "Recall on injected faults".to_owned(),
    ];
    let faults = backtest.settings.iter().take(1).flat_map(|at_rate| at_rate.faults.keys());
    let recall = faults.map(|fault| shares(&fault.to_string(), &|at_rate| at_rate.faults[fault]));
    let recall = recall.collect_vec();
    if recall.is_empty() {
        lines.push("  none could be injected: that takes a session of 50 turns or more".to_owned());
    }
    [lines, recall].concat().join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_drifts_are_one_alert() {
        let tests = [(40, 0.001), (48, 0.002), (56, 0.5), (100, 0.02), (200, 0.01)];
        let at = |rate: f64| alerts(&tests, rate.try_into().unwrap());
        assert_eq!([at(0.0001), at(0.005), at(0.01), at(0.05)], [0, 1, 2, 3]);
    }
}
