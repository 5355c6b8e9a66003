//! `seamwatch rescore`.

use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::bail;

use super::judge::JudgeFlags;
use super::local::{Selection, StoreFlags, removed_meanwhile, with_service};
use crate::store::Open;

const EXAMPLES: &str = "\
Examples:
  seamwatch rescore --config seamwatch.toml
  seamwatch rescore --agent coder --session s1

It is safe to run beside a server. Give it the server's config file. An alert that it
raises tells nobody; a receiver that was told of an alert still hears that it resolved.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    store: StoreFlags,

    #[command(flatten)]
    judge: JudgeFlags,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (mut rescored, mut failed) = (0, 0);
    let config = args.judge.over(args.store.config()?)?;
    with_service(config, Open::Existing, async |service| {
        service.check_calibrations().await?;
        args.selection
            .for_each(service, async |log| {
                match service.rescore(&log.key).await {
                    Ok(()) => rescored += 1,
                    Err(_) if removed_meanwhile(service, log).await? => {}
                    Err(error) => {
                        failed += 1;
                        writeln!(io::stderr(), "{:?}: {error}", log.key.to_string())?;
                    }
                }
                Ok(())
            })
            .await
    })?;
    writeln!(io::stdout(), "Sessions rescored: {rescored}")?;
    if failed > 0 {
        bail!("{failed} could not be rescored");
    }
    Ok(ExitCode::SUCCESS)
}
