//! `seamwatch replay`, with small commands and a mock endpoint as summarisers.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::harness::events::{lines, work};
use crate::harness::home::{Home, TRANSCRIPTS};
use crate::harness::{Mock, fails, wait_for};

const RULES: [&str; 4] = [
    "Never touch the ledger archive.",
    "Round every amount to whole cents.",
    "Write the customer emails in Welsh.",
    "Keep the invoice export under 40 columns.",
];
const PIN: &str = "Deploy only from the release branch.";
const VAGUE: &str = "echo worked on some software and made good progress";

fn user(text: &str) -> Value {
    json!({"type": "user", "text": text})
}

/// A session with one compaction, whose summary keeps all that the user said.
fn home_with(first: impl IntoIterator<Item = Value>) -> Home {
    let summary = format!("The billing report is under way. {PIN} {}", RULES.join(" "));
    let cut = json!({"type": "compaction", "summary_text": summary});
    let events = first.into_iter().chain(RULES.map(user)).chain(work(12)).chain([cut]);
    let home = Home::new();
    home.write("run.jsonl", lines("coder", "s", events));
    home
}

fn command(home: &Home, arguments: &[&str]) -> Command {
    let mut command = home.run(&["replay"]);
    command.env_remove("XDG_CACHE_HOME").args(arguments);
    command
}

fn outcome(command: &mut Command) -> (i32, Value) {
    let output = command.arg("--json").output().unwrap();
    let report = serde_json::from_slice(&output.stdout);
    (output.status.code().unwrap(), report.unwrap_or_else(|_| panic!("{output:?}")))
}

fn replay(home: &Home, summariser: &str, more: &[&str]) -> (i32, Value) {
    outcome(command(home, &["run.jsonl", "--summarizer", summariser]).args(more))
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap();
    !matches!(state.stdout.trim_ascii(), [] | [b'Z', ..])
}

#[test]
fn the_history_itself_passes_and_a_vague_sentence_fails() {
    let home = home_with([]);
    for input in ["text", "json"] {
        let (code, report) = replay(&home, "cat", &["--input", input]);
        assert_eq!((code, &report["generations"][0]["all"]["kept"]["candidate"]), (0, &json!(1.0)));
    }
    let (code, report) = replay(&home, VAGUE, &[]);
    assert_eq!(
        (code, &report["cuts"][0]["candidate"][0]["faults"][0]["sign"]),
        (3, &json!("vague"))
    );
    assert!(RULES.iter().all(|rule| report["cuts"][0]["dropped"].to_string().contains(rule)));
    assert_eq!(replay(&home, "cat", &["--baseline", VAGUE]).0, 0);
}

#[test]
fn a_summary_that_keeps_much_less_is_worse_and_is_told_in_markdown() {
    let home = home_with([user("Tell @finance that `totals` <b>moved</b> to Fridays.")]);
    let flags = ["--summarizer", "echo The billing report is under way.", "--baseline", "cat"];
    let output = command(&home, &flags).args(["--markdown", "run.jsonl"]).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(3), "{text}");
    assert!(text.contains("- It keeps 0% of what the user said, against 100%."), "{text}");
    assert!(text.contains("|---|--:|") && text.contains(&format!("- User said: `{}`", RULES[3])));
}

#[test]
fn one_lost_pin_fails_a_candidate_that_keeps_all_else() {
    let home = home_with([json!({"type": "pin", "key": "deploy", "text": PIN})]);
    assert_eq!(replay(&home, "cat", &[]).0, 0);
    let (code, report) = replay(&home, "grep -v Deploy", &[]);
    assert_eq!((code, &report["reasons"]), (3, &json!(["It loses 1 pin that the baseline kept."])));
}

#[test]
fn a_clear_loss_of_actions_fails_a_candidate_that_gains_elsewhere() {
    let pay =
        |n| json!({"type": "turn", "tools": [{"name": "pay", "target": format!("invoice {n}")}]});
    let paid = "Paid invoice 17. Paid invoice 28. Paid invoice 39.";
    let cut = json!({"type": "compaction", "summary_text": paid});
    let events = RULES.map(user).into_iter().chain([17, 28, 39].map(pay)).chain([cut]);
    let home = Home::new();
    home.write("run.jsonl", lines("coder", "s", events));

    let (code, report) = replay(&home, "grep '[.]$'", &[]);
    let reasons = json!(["It keeps 0% of what the agent did, against 100%."]);
    assert_eq!((code, &report["reasons"]), (3, &reasons));
}

#[test]
fn a_history_that_breaks_off_excuses_only_a_summary_that_ends_as_it_does() {
    let last = json!({"type": "turn", "text": "Next I will look at the totals, and"});
    let cut = json!({"type": "compaction", "summary_text": RULES.join(" ")});
    let events = RULES.map(user).into_iter().chain(work(12)).chain([last, cut]);
    let home = Home::new();
    home.write("run.jsonl", lines("coder", "s", events));

    assert_eq!(replay(&home, "cat", &[]).0, 0);
    let (code, report) = replay(&home, "sed 's/ totals, and$//'", &[]);
    assert_eq!((code, &report["reasons"]), (3, &json!(["It writes a failed summary at 1 cut."])));
}

#[test]
fn a_fork_leaves_the_cuts_that_it_inherits_to_its_parent() {
    let cut = |summary| json!({"type": "compaction", "summary_text": summary});
    let mut events = [user(RULES[0]), cut(RULES[0]), user(RULES[1]), cut(RULES[1])];
    events[..2].iter_mut().for_each(|event| event["inherited_from"] = json!("parent"));
    let home = Home::new();
    home.write("run.jsonl", lines("coder", "fork", events));

    let (_, report) = replay(&home, "cat", &[]);
    let [own] = &report["cuts"].as_array().unwrap()[..] else { panic!("{report}") };
    let history = format!("[summary]\n{}\n\n[user]\n{}\n", RULES[0], RULES[1]);
    assert_eq!(own["candidate"][0]["summary"], history);
}

#[test]
fn a_history_has_tool_output_and_starts_again_at_each_compaction() {
    let home = Home::new();
    let say = |role: &str, content: Value| json!({"type": "message", "message": {"role": role, "content": content, "toolCallId": "c"}});
    let cut = |summary| json!({"type": "compaction", "tokensBefore": 9, "summary": summary});
    let call = json!({"type": "toolCall", "id": "c", "name": "read", "arguments": {"path": "a"}});
    let records = [
        say("user", json!(RULES[0])),
        say("assistant", json!([call])),
        say("toolResult", json!("seven kilns; password=\"hunter22\"")),
        cut("The archive stays."),
        say("user", json!(RULES[1])),
        cut("Cents."),
    ];
    home.write("run.jsonl", records.map(|record| format!("{record}\n")).concat());

    let given = |input| {
        let (_, report) = replay(&home, "cat", &["--input", input]);
        [0, 1].map(|at| report["cuts"][at]["candidate"][0]["summary"].as_str().unwrap().to_owned())
    };
    let [first, second] = given("text");
    assert!(
        first.contains("[output: read]\nseven kilns") && !first.contains("hunter22"),
        "{first}"
    );
    assert_eq!(second, format!("[summary]\nThe archive stays.\n\n[user]\n{}\n", RULES[1]));
    let messages: Value = serde_json::from_str(&given("json")[0]).unwrap();
    assert_eq!(messages[1]["tool_calls"][0]["id"], messages[2]["tool_call_id"]);

    for input in ["text", "json"] {
        let flags = ["--summarizer", "cat", "--input", input, TRANSCRIPTS];
        assert_eq!(outcome(&mut command(&home, &flags)).0, 0);
    }
}

#[test]
fn what_was_taken_back_is_not_in_the_history() {
    let mark = |restored| json!({"type": "checkpoint", "ref": "a", "restored": restored});
    let home = home_with([mark(false), user("Paint the login page mauve."), mark(true)]);
    let (_, report) = replay(&home, "cat", &[]);
    assert!(!report["cuts"][0]["candidate"].to_string().contains("mauve"));
}

#[test]
fn generations_show_decay_and_a_history_can_be_cut_at_a_size() {
    let home = Home::new();
    home.write("run.jsonl", lines("coder", "s", RULES.map(user).into_iter().chain(work(1))));
    assert!(fails(&mut command(&home, &["--summarizer", "cat", "run.jsonl"])).contains("--cut-at"));

    let drops_one = "grep '[.]$' | grep -v Reading | tail -n +2";
    let (_, report) = replay(&home, drops_one, &["--cut-at", "10", "--generations", "3"]);
    let said =
        [0, 1, 2].map(|at| report["generations"][at]["kinds"][0]["kept"]["candidate"].clone());
    assert_eq!(said, [0.75, 0.5, 0.25]);
}

#[test]
fn a_command_that_fails_or_hangs_is_reported_and_leaves_nothing_running() {
    let home = home_with([]);
    let error = |report: &Value, side: &str| report["cuts"][0][side][0]["error"].to_string();
    let (code, report) = replay(&home, "cat; echo out of credit >&2; exit 7", &[]);
    assert!(code == 3 && error(&report, "candidate").contains("7: out of credit"), "{report}");
    let (code, report) = replay(&home, "cat", &["--baseline", "yes"]);
    assert!(code == 1 && error(&report, "baseline").contains("printed more than"), "{report}");

    let hangs = "sleep 600 & echo $! > child; wait";
    let child = || fs::read_to_string(home.path().join("child")).ok().filter(|it| !it.is_empty());
    let (code, report) = replay(&home, hangs, &["--timeout", "3s"]);
    assert!(code == 3 && error(&report, "candidate").contains("did not finish in 3s"), "{report}");
    wait_for("the child to end", || child().filter(|pid| !is_running(pid)));

    home.write("child", "");
    let mut run = command(&home, &["--summarizer", hangs, "run.jsonl"]);
    let mut run = run.stderr(Stdio::null()).spawn().unwrap();
    let pid = wait_for("the child to start", child);
    kill_process(Pid::from_child(&run), Signal::INT).unwrap();
    assert!(!run.wait().unwrap().success());
    wait_for("the child to end", || (!is_running(&pid)).then_some(()));
}

#[test]
fn a_rerun_pays_nothing_until_something_that_decides_the_answer_changes() {
    let home = home_with([]);
    home.write("tools/summarise.sh", "echo $FLAVOUR >> calls\ncat \"$(dirname $0)/style.txt\" -\n");
    home.write("tools/style.txt", "Be brief.\n");
    let calls = |flavour: &str| {
        let mut run = command(&home, &["--summarizer", "sh tools/summarise.sh", "run.jsonl"]);
        assert_eq!(outcome(run.env("FLAVOUR", flavour)).0, 0);
        fs::read_to_string(home.path().join("calls")).unwrap().lines().count()
    };
    assert_eq!([calls("a"), calls("a"), calls("b"), calls("b")], [1, 1, 2, 2]);
    home.append("tools/summarise.sh", "# Edited.\n");
    assert_eq!(calls("b"), 3);
    home.write("tools/style.txt", "Be thorough.\n");
    assert_eq!([calls("b"), calls("b")], [4, 4]);

    let cache = home.path().join(".cache/seamwatch/replay");
    let entry = fs::read_dir(&cache).unwrap().next().unwrap().unwrap().path();
    let modes = [cache, entry].map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(modes, [0o700, 0o600]);
}

#[test]
fn a_prompt_goes_to_the_endpoint_with_the_masked_history() {
    let home = home_with([user("The portal takes password=\"hunter22\"")]);
    let model = Mock::start();
    let content = format!("<think>Hm.</think>The portal takes a password. {}", RULES.join(" "));
    model.reply_with(&json!({"choices": [{"message": {"content": content}}]}));
    let run = |prompt: &str| {
        home.write("prompt.txt", prompt);
        let flags =
            ["--prompt", "prompt.txt", "--endpoint", &model.url, "--model", "m", "run.jsonl"];
        outcome(&mut command(&home, &flags))
    };
    assert_eq!([run("Summarise.").0, run("Summarise.").0], [0, 0]);
    let [request] = &model.requests()[..] else { panic!("one request was expected") };
    assert_eq!(
        [&request.body["model"], &request.body["messages"][0]["content"]],
        ["m", "Summarise."]
    );
    let history = request.body["messages"][1]["content"].as_str().unwrap();
    assert!(history.contains(RULES[0]) && !history.contains("hunter22"));

    model.answer(Some("401 Unauthorized"));
    let (code, report) = run("Summarise {history} briefly.");
    assert!(code == 3 && report["cuts"][0]["candidate"].to_string().contains("401"), "{report}");
    assert!(model.requests()[1].body["messages"][0]["content"].to_string().contains(RULES[0]));
}

#[test]
fn analyze_fails_when_every_summary_is_the_vague_sentence() {
    let home = Home::new();
    let cut = json!({"type": "compaction", "summary_text": VAGUE.strip_prefix("echo ")});
    let events = RULES.map(user).into_iter().chain(work(12)).chain([cut]);
    home.write("run.jsonl", lines("coder", "s", events));
    let output = home.run(&["analyze", "--fail-on", "warning", "run.jsonl"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
}
