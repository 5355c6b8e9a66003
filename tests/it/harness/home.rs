//! For the commands that read files: a home folder of their own, and transcripts to put in it.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::{Server, seamwatch, succeeds};

pub const TRANSCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/crates/sources/fixtures");

/// A folder to put files in, which is also the home and the working directory of a command.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    pub fn append(&self, name: &str, text: &str) {
        let mut file = fs::File::options().append(true).open(self.path().join(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
    }

    /// A command that can see no transcripts and no state but those in this folder.
    pub fn run(&self, arguments: &[&str]) -> Command {
        let mut command = seamwatch();
        command.args(arguments).current_dir(self.path()).env("HOME", self.path());
        let moved = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "XDG_STATE_HOME"];
        let others = ["PI_CODING_AGENT_SESSION_DIR", "COPILOT_HOME", "CLICOLOR_FORCE"];
        for variable in moved.into_iter().chain(others) {
            command.env_remove(variable);
        }
        command
    }

    pub fn analyze(&self, arguments: &[&str]) -> Vec<Value> {
        serde_json::from_str(&succeeds(self.run(&["analyze", "--json"]).args(arguments))).unwrap()
    }
}

pub fn transcript(name: &str) -> String {
    fs::read_to_string(Path::new(TRANSCRIPTS).join(name)).unwrap()
}

pub fn with_input(command: &mut Command, input: &str) -> Output {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    child.wait_with_output().unwrap()
}

/// The server holds exactly these sessions, with exactly these results.
#[track_caller]
pub fn assert_holds(server: &Server, sessions: &[Value]) {
    assert_eq!(server.get("/v1/sessions").ok()["items"].as_array().unwrap().len(), sessions.len());
    for session in sessions {
        let [agent, name] = ["agent", "session"].map(|field| session[field].as_str().unwrap());
        assert_eq!(server.session(agent, name), *session);
    }
}
