//! A running `seamwatch serve`.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;
use reqwest::blocking::{Client, RequestBuilder};
use reqwest::header::HeaderMap;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use super::{Database, PATIENCE, seamwatch, wait_for, without_settings};

/// How to start a server. The default is an empty database and no config.
#[derive(Default, Clone)]
pub struct Setup {
    /// The text of the config file.
    pub config: String,
    pub flags: Vec<String>,
    pub variables: Vec<(String, String)>,
    pub database: Option<Database>,
    /// A hard limit on open files.
    pub most_files: Option<u32>,
}

/// Killed when it is dropped.
pub struct Server {
    /// Such as `http://127.0.0.1:40123`. A restart changes it.
    pub url: String,
    pub database: Database,
    setup: Setup,
    process: Child,
    folder: TempDir,
    client: Client,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Reply {
    pub fn of(request: RequestBuilder) -> Self {
        let reply = request.send().unwrap();
        let (status, headers) = (reply.status().as_u16(), reply.headers().clone());
        Self { status, headers, text: reply.text().unwrap() }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The JSON of a reply that must be a success.
    #[track_caller]
    pub fn ok(&self) -> Value {
        assert!((200..300).contains(&self.status), "{self:?}");
        self.json()
    }
}

impl Server {
    pub fn start() -> Self {
        Self::with(Setup::default())
    }

    pub fn with_config(config: &str) -> Self {
        Self::with(Setup { config: config.to_owned(), ..Setup::default() })
    }

    pub fn demo() -> Self {
        Self::with(Setup { flags: vec!["--demo".to_owned()], ..Setup::default() })
    }

    /// For a test that is about SQLite itself.
    pub fn on_sqlite() -> Self {
        Self::in_new_folder(Setup::default(), Database::sqlite)
    }

    pub fn with(setup: Setup) -> Self {
        Self::in_new_folder(setup, Database::fresh)
    }

    fn in_new_folder(setup: Setup, new_database: fn(&Path) -> Database) -> Self {
        #[expect(deprecated, reason = "it is the provider that the binary uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().no_proxy().timeout(PATIENCE);
        let client = client.redirect(reqwest::redirect::Policy::none()).build().unwrap();
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join("seamwatch.toml"), &setup.config).unwrap();
        let database = setup.database.clone().unwrap_or_else(|| new_database(folder.path()));
        let (process, url) = launch(&setup, &database, folder.path());
        Self { url, database, setup, process, folder, client }
    }

    /// The working directory, which holds `seamwatch.toml`.
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// What it has written since it last started.
    pub fn log(&self) -> String {
        fs::read_to_string(self.folder().join("log")).unwrap()
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.process)
    }

    pub fn stop(&mut self, signal: Signal) -> ExitStatus {
        kill_process(self.pid(), signal).unwrap();
        self.process.wait().unwrap()
    }

    /// Kills it if it runs, and starts it again on the same database and config file.
    pub fn restart(&mut self) {
        self.kill();
        (self.process, self.url) = launch(&self.setup, &self.database, self.folder.path());
    }

    pub fn kill(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }

    /// A command that is pointed at this server, its database and its config.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = pointed_at(seamwatch(), &self.database, self.folder());
        command.env("SEAMWATCH_SERVER", &self.url).args(arguments);
        command
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn get(&self, path: &str) -> Reply {
        Reply::of(self.request(Method::GET, path))
    }

    pub fn post(&self, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        Reply::of(self.request(Method::POST, path).body(body.into()))
    }

    /// Sends events as those of one session, and waits until they are scored.
    #[track_caller]
    pub fn tell(
        &self,
        agent: &str,
        session: &str,
        events: impl IntoIterator<Item = Value>,
    ) -> Value {
        self.post("/v1/events?wait=true", super::events::lines(agent, session, events)).ok()
    }

    #[track_caller]
    pub fn session(&self, agent: &str, session: &str) -> Value {
        let [agent, session] =
            [agent, session].map(|part| utf8_percent_encode(part, NON_ALPHANUMERIC));
        self.get(&format!("/v1/sessions/{agent}/{session}")).ok()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

fn pointed_at(mut command: Command, database: &Database, folder: &Path) -> Command {
    command.current_dir(folder).env("TMPDIR", folder);
    command.env("SEAMWATCH_DATABASE", &database.0).env("SEAMWATCH_CONFIG", "seamwatch.toml");
    command
}

/// The server picks a free port, and its log says which.
fn launch(setup: &Setup, database: &Database, folder: &Path) -> (Child, String) {
    let path = folder.join("log");
    let log = File::create(&path).unwrap();
    let command = setup.most_files.map_or_else(seamwatch, |files| {
        let mut shell = without_settings(Command::new("sh"));
        shell.args(["-c", &format!(r#"ulimit -n {files} && exec "$@""#), "sh"]);
        shell.arg(seamwatch().get_program());
        shell
    });
    let mut process = pointed_at(command, database, folder)
        .arg("serve")
        .args(&setup.flags)
        .env("SEAMWATCH_LISTEN", "127.0.0.1:0")
        .env("SEAMWATCH_LOG_FORMAT", "json")
        .envs(setup.variables.iter().cloned())
        .stdout(log.try_clone().unwrap())
        .stderr(log)
        .spawn()
        .unwrap();
    let url = wait_for("the server to listen", || {
        let log = fs::read_to_string(&path).unwrap();
        assert!(process.try_wait().unwrap().is_none(), "the server exited: {log}");
        let mut lines = log.lines().flat_map(serde_json::from_str::<Value>);
        let line = lines.find(|line| line["message"] == "listening")?;
        Some(format!("http://{}", line["address"].as_str()?))
    });
    (process, url)
}
