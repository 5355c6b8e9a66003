//! `seamwatch hook install` and `uninstall`.

mod document;
mod file;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, ensure};
use serde_json::Value;
use strum::VariantArray;

use self::document::Document;
use super::harness::HookedHarness;
use super::settings::Handler;
use super::{Flags, within};
use crate::cli::terminal::{complain, harmless, warn};

pub fn install(mut harnesses: Vec<HookedHarness>, flags: &Flags) -> anyhow::Result<ExitCode> {
    if harnesses.is_empty() {
        harnesses.extend(HookedHarness::VARIANTS.iter().filter(|&&harness| is_here(harness)));
    }
    ensure!(
        !harnesses.is_empty(),
        "found neither Claude Code nor Codex; to set one up anyway, name it: \
         seamwatch hook install claude-code"
    );
    let status = for_each(&harnesses, |harness, path| add(&Handler::new(harness, flags)?, path));
    check_server(flags)?;
    Ok(status)
}

pub fn uninstall(harnesses: &[HookedHarness]) -> ExitCode {
    for_each(if harnesses.is_empty() { HookedHarness::VARIANTS } else { harnesses }, remove)
}

/// It has a folder of settings, or is on the path.
fn is_here(harness: HookedHarness) -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    harness.settings_file().is_some_and(|file| file.parent().is_some_and(Path::is_dir))
        || env::split_paths(&folders).any(|folder| folder.join(harness.program()).is_file())
}

/// Trouble with one harness does not stop the next.
fn for_each(
    harnesses: &[HookedHarness],
    change: impl Fn(HookedHarness, &Path) -> anyhow::Result<()>,
) -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for &harness in harnesses {
        let path: anyhow::Result<PathBuf> = harness.settings_file().context("no home folder");
        let changed = path.and_then(|path| {
            change(harness, &path).with_context(|| format!("cannot change {}", path.display()))
        });
        if let Err(error) = changed {
            complain(format_args!("{harness}: {error:#}"));
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn add(handler: &Handler, path: &Path) -> anyhow::Result<()> {
    let harness = handler.harness;
    let before = file::read(path)?;
    let after = match &before {
        Some(text) => Document::parse(text)?.with(handler)?,
        None => handler.settings(),
    };
    if before.as_ref() == Some(&after) {
        report(harness, "the hook is already in", path)?;
    } else {
        file::write(path, before.as_deref(), &after)?;
        report(harness, "put the hook in", path)?;
    }
    match serde_json::from_str::<Value>(after.trim_start_matches('\u{feff}')) {
        Err(_) => warn(format_args!(
            "{harness} ignores that file while it has comments or trailing commas"
        )),
        Ok(settings) if settings["disableAllHooks"] == true => {
            warn("no hook runs while that file sets `disableAllHooks`");
        }
        Ok(_) => {}
    }
    if harness == HookedHarness::Codex {
        writeln!(io::stdout(), "Codex runs it once you trust it: start Codex and type /hooks")?;
    }
    Ok(())
}

fn remove(harness: HookedHarness, path: &Path) -> anyhow::Result<()> {
    let Some(before) = file::read(path)? else { return report(harness, "no hook is in", path) };
    let document = Document::parse(&before)?;
    let is_all_ours = document.is_as_created(harness);
    let after = document.without(harness);
    if document.runs_hook(harness) {
        warn(format_args!("a command of your own in {} runs the hook, and stays", path.display()));
    }
    if after == before {
        return report(harness, "nothing to take out of", path);
    }
    if is_all_ours && !path.is_symlink() {
        std::fs::remove_file(path)?;
    } else {
        file::write(path, Some(&before), &after)?;
    }
    report(harness, "took the hook out of", path)
}

fn report(harness: HookedHarness, outcome: &str, path: &Path) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{harness}: {outcome} {}", harmless(path.display()))?)
}

/// Sends no events, as the hook would send some. A server may well be started later, so failing to
/// reach it is no reason to fail.
fn check_server(flags: &Flags) -> anyhow::Result<()> {
    let client = flags.connection.client()?;
    let server = client.server();
    match within(flags.timeout(), move || Ok(client.send_events(&[])?)) {
        Ok(_) => writeln!(io::stdout(), "The server at {server} takes the hook's events")?,
        Err(error) => warn(format_args!(
            "the hook does nothing until `seamwatch serve` at {server} takes its events: {error}"
        )),
    }
    if flags.connection.has_token() {
        writeln!(io::stdout(), "No token is saved: set SEAMWATCH_TOKEN where the agent runs")?;
    }
    Ok(())
}
