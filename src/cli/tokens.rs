//! `seamwatch tokens`.

use std::io::{self, Write};
use std::process::ExitCode;

use clap::builder::NonEmptyStringValueParser;
use itertools::Itertools;
use seamwatch_model::access::{Scope, Token};
use seamwatch_model::query::Agents;
use secrecy::ExposeSecret;

use super::choices::one_of;
use super::local::StoreFlags;
use super::terminal::tell;
use crate::store::Open;

const EXAMPLES: &str = "\
Examples:
  seamwatch tokens create coder-fleet --scope ingest --agent coder
  seamwatch tokens create grafana --scope read
  seamwatch tokens revoke grafana

From the first token on, every request needs one.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Make a token, and print its secret this once
    Create {
        /// What to call it in `list` and `revoke`
        #[arg(value_parser = NonEmptyStringValueParser::new())]
        name: String,
        /// What it may do; repeat it, or separate several with commas
        #[arg(long = "scope", value_name = "SCOPE", required = true, value_delimiter = ',', value_parser = one_of::<Scope>())]
        scopes: Vec<Scope>,
        /// Limit it to this agent; repeat it for several
        #[arg(long = "agent", value_name = "AGENT")]
        agents: Vec<String>,
        #[command(flatten)]
        store: StoreFlags,
    },
    /// List the tokens
    List {
        #[command(flatten)]
        store: StoreFlags,
    },
    /// End a token. A running server refuses it within a second or so
    Revoke {
        name: String,
        #[command(flatten)]
        store: StoreFlags,
    },
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.action {
        Action::Create { name, scopes, agents, store } => {
            store.with_service(Open::OrCreate, async |service| {
                let agents = if agents.is_empty() {
                    Agents::All
                } else {
                    Agents::Only(agents.into_iter().collect())
                };
                let secret =
                    service.create_token(&name, scopes.into_iter().collect(), agents).await?;
                tell(format_args!("Stored the token in {}.", service.config.database()));
                Ok(writeln!(io::stdout(), "{}", secret.expose_secret())?)
            })
        }
        Action::List { store } => store.with_service(Open::ReadOnly, async |service| {
            for (_, token) in service.store.tokens().await? {
                writeln!(io::stdout(), "{}", describe(&token))?;
            }
            Ok(())
        }),
        Action::Revoke { name, store } => store
            .with_service(Open::Existing, async |service| Ok(service.revoke_token(&name).await?)),
    }?;
    Ok(ExitCode::SUCCESS)
}

fn describe(token: &Token) -> String {
    let agents = match &token.agents {
        Agents::All => "every agent".to_owned(),
        Agents::Only(agents) => agents.iter().join(","),
    };
    let state = match token.revoked_at {
        Some(time) => format!("revoked {time}"),
        None => format!("created {}", token.created_at),
    };
    format!("{}\t{}\t{agents}\t{state}", token.name, token.scopes.iter().join(","))
}
