//! `seamwatch hook install` and `uninstall`, in home folders of their own.

use std::fs::{self, Permissions};
use std::net::TcpListener;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::Value;

use crate::harness::home::Home;
use crate::harness::{Server, fails, succeeds};

const CLAUDE_CODE: &str = ".claude/settings.json";
const CODEX: &str = ".codex/hooks.json";
const SETTINGS: &str = r#"{
	// Mine.
	"zebra": 1.50,
	"hooks": {
		"Stop": [
			{"hooks": [{"type": "command", "command": "other hook claude-code"}]} // Chimes.
		]
	},
	"apple": "\u00e9"
}
"#;

struct User {
    home: Home,
    server: Server,
}

impl User {
    fn new() -> Self {
        Self { home: Home::new(), server: Server::start() }
    }

    fn hook(&self, arguments: &[&str]) -> Command {
        let mut command = self.home.run(&["hook"]);
        command.args(arguments).env("PATH", self.home.path().join("bin"));
        command.env("SEAMWATCH_SERVER", &self.server.url);
        command
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.home.path().join(name)).unwrap()
    }
}

#[test]
fn it_keeps_what_is_there_and_can_be_repeated_and_undone() {
    let user = User::new();
    let (real, link) =
        (user.home.write("dotfiles/claude.json", ""), user.home.path().join(CLAUDE_CODE));
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    fs::create_dir(link.parent().unwrap()).unwrap();
    symlink(&real, &link).unwrap();

    let windows = format!("\u{feff}{}", SETTINGS.replace('\n', "\r\n"));
    let minified = r#"{"hooks":{"Stop":[{"hooks":[{"command":"say done"}]}]},"model":"opus"}"#;
    for before in [SETTINGS, &windows, "{}\n", r#"{"model": "opus"}"#, minified] {
        fs::write(&real, before).unwrap();
        let said = succeeds(&mut user.hook(&["install", "--timeout", "2m"]));
        assert!(said.contains("takes the hook's events") && !said.contains("Codex"), "{said}");
        let installed = user.read(CLAUDE_CODE);
        assert_eq!(installed.matches("seamwatch hook claude-code").count(), 7, "{installed}");

        assert!(succeeds(&mut user.hook(&["install", "--timeout", "2m"])).contains("already"));
        assert_eq!(user.read(CLAUDE_CODE), installed);
        succeeds(&mut user.hook(&["install", "--timeout", "3m"]));
        assert_eq!(
            user.read(CLAUDE_CODE),
            installed.replace("t 2m", "t 3m").replace(": 125", ": 185")
        );

        succeeds(&mut user.hook(&["uninstall"]));
        assert_eq!(user.read(CLAUDE_CODE), before);
    }
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn it_finds_a_harness_by_its_program_and_removes_the_file_that_it_made() {
    let user = User::new();
    assert!(fails(&mut user.hook(&["install"])).contains("found neither"));

    user.home.write("bin/codex", "");
    assert!(succeeds(&mut user.hook(&["install"])).contains("/hooks"));
    assert_eq!(user.read(CODEX), succeeds(&mut user.hook(&["codex", "--print-settings"])));
    succeeds(&mut user.hook(&["uninstall"]));
    assert!(!user.home.path().join(CODEX).exists() && !user.home.path().join(".claude").exists());
}

#[test]
fn a_file_that_it_does_not_understand_is_left_alone() {
    let user = User::new();
    user.home.write(CODEX, "{}");
    for (text, cause) in [
        (r#"{"a": 1 "b": 2}"#, "not JSON"),
        (r#"{"a": NaN}"#, "not JSON"),
        (r#"{"hooks": {}, "hooks": {}}"#, "`hooks` is given twice"),
        (r#"{"hooks": {"Stop": [], "Stop": []}}"#, "`Stop` is given twice"),
        ("[]", "not a JSON object"),
        (r#"{"hooks": {"Stop": {}}}"#, "`hooks.Stop` is not an array"),
    ] {
        user.home.write(CLAUDE_CODE, text);
        assert!(fails(&mut user.hook(&["install"])).contains(cause), "{text}");
        assert_eq!(user.read(CLAUDE_CODE), text);
    }
    assert!(user.read(CODEX).contains("hook codex"));
}

#[test]
fn a_command_of_the_users_own_is_neither_doubled_nor_removed() {
    let user = User::new();
    let own = SETTINGS.replace("other hook", "source env && seamwatch hook");
    user.home.write(CLAUDE_CODE, own.replace("// Mine.", "").replace("// Chimes.", ""));
    succeeds(&mut user.hook(&["install"]));
    let settings: Value = serde_json::from_str(&user.read(CLAUDE_CODE)).unwrap();
    assert_eq!(settings["hooks"]["Stop"].as_array().unwrap().len(), 1);
    succeeds(&mut user.hook(&["uninstall"]));
    assert!(user.read(CLAUDE_CODE).contains("source env && seamwatch hook"));
}

#[test]
fn a_server_that_does_not_answer_is_reported() {
    let user = User::new();
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    let mut install = user.hook(&["install", "codex", "--timeout", "200ms", "--server", &url]);
    let output = install.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && errors.contains("the hook does nothing until"), "{errors}");
    assert!(user.read(CODEX).contains(&url));
}
