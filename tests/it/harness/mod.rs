//! Starts the binary on loopback and talks to it.

mod database;
pub mod events;
pub mod home;
#[path = "../../../src/notify/mock.rs"]
mod mock;
mod server;

use std::process::{Command, Output};
use std::thread;
use std::time::{Duration, Instant};

pub use self::database::Database;
pub use self::mock::Mock;
pub use self::server::{Reply, Server, Setup};

/// Long enough for a machine under heavy load. A test that passes never waits it out.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The binary, with none of the caller's `SEAMWATCH_*` variables.
pub fn seamwatch() -> Command {
    without_settings(Command::new(env!("CARGO_BIN_EXE_seamwatch")))
}

pub fn without_settings(mut command: Command) -> Command {
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("SEAMWATCH_") {
            command.env_remove(name);
        }
    }
    // The local model would be downloaded.
    command.env("SEAMWATCH_JUDGE", "off");
    command
}

/// Runs a command that must succeed, and returns its standard output.
pub fn succeeds(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    assert!(status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Runs a command that must fail without a panic, and returns its standard error.
pub fn fails(command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    let stderr = String::from_utf8(stderr).unwrap();
    assert!(matches!(status.code(), Some(1 | 2)), "{command:?} gave {status}: {stderr}");
    stderr
}

/// Polls until `probe` finds what the test is waiting for.
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// For a test that this machine cannot run. CI has to run them all.
pub fn skip(reason: &str) {
    assert!(std::env::var_os("CI").is_none(), "CI skips no test, but {reason}");
    eprintln!("skipped, since {reason}");
}
