//! The flags of commands that talk to a server.

use std::path::PathBuf;

use anyhow::Context;
use secrecy::SecretString;

use super::owner_token;
use crate::client::{Client, Cursors, Logs};
use crate::config::{WebUrl, is_loopback};

const DEFAULT_SERVER: &str = "http://127.0.0.1:7327/";

#[derive(clap::Args)]
pub struct Connection {
    /// The server's address
    #[arg(long, env = "SEAMWATCH_SERVER", value_name = "URL", default_value = DEFAULT_SERVER)]
    #[arg(global = true, hide_env_values = true)]
    server: WebUrl,
    /// An access token. The variable is safer, since other users can see a flag
    #[arg(long, env = "SEAMWATCH_TOKEN", global = true, hide_env_values = true)]
    token: Option<SecretString>,
}

impl Connection {
    pub fn client(&self) -> anyhow::Result<Client> {
        let own = || is_loopback(&self.server).then(owner_token::read).flatten();
        Ok(Client::new(&self.server, self.token.clone().or_else(own).as_ref())?)
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    /// The server's address, unless it is the default.
    pub fn chosen_server(&self) -> Option<&str> {
        Some(self.server.as_str()).filter(|server| *server != DEFAULT_SERVER)
    }
}

#[derive(clap::Args)]
pub struct StateFlag {
    /// Where to keep handovers, and note what has been sent [default: ~/.local/state/seamwatch]
    #[arg(long, env = "SEAMWATCH_STATE_DIR", value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
}

impl StateFlag {
    pub fn cursors(&self, command: &str, client: &Client) -> anyhow::Result<Cursors> {
        let folder = self.folder()?;
        Cursors::open(&folder, command, client)
            .with_context(|| format!("cannot keep state in {}", folder.display()))
    }

    pub fn logs(&self) -> anyhow::Result<Logs> {
        Ok(Logs::new(&self.folder()?))
    }

    pub fn folder(&self) -> anyhow::Result<PathBuf> {
        let folder = self.state_dir.clone().or_else(default_state_dir);
        folder.context("there is no home folder; set --state-dir")
    }
}

pub fn default_state_dir() -> Option<PathBuf> {
    let variable = if cfg!(windows) { "LOCALAPPDATA" } else { "XDG_STATE_HOME" };
    Some(super::input::folder_from(variable, ".local/state")?.join("seamwatch"))
}
