//! `seamwatch analyze`.

use std::process::Output;

use serde_json::{Value, json};

use crate::harness::events::{compaction, drifting, lines, work};
use crate::harness::home::{Home, assert_holds, transcript, with_input};
use crate::harness::{Server, fails, succeeds};

fn timed(mut events: Vec<Value>) -> Vec<Value> {
    for (event, second) in events.iter_mut().zip((1_772_442_000_u64..).step_by(30)) {
        event["timestamp"] = json!(second);
    }
    events
}

/// A session with something to say about pins, forgetting, behaviour and rent.
fn troubled() -> Vec<Value> {
    let usage = json!({"input_tokens": 900, "cache_read_tokens": 30_000});
    let stuck = json!({
        "type": "turn",
        "text": "Let me try the migration again.",
        "tools": [{"name": "run", "kind": "run", "target": "migrate --all", "error": true}],
        "usage": usage,
    });
    let start = vec![
        json!({"type": "pin", "key": "rounding", "text": "Round every total to 2 decimals."}),
        json!({"type": "user", "text": "Finish the billing report, with the key sk-ant-api03-Zm9vYmFyYmF6cXV4MTIzNDU2Nzg5MA."}),
    ];
    let seam = vec![
        json!({"type": "checkpoint", "ref": "3f2a91c"}),
        json!({"type": "forget", "count": 40}),
        json!({
            "type": "compaction",
            "trigger": "auto",
            "summary_text": "The billing report is nearly finished. Taxes and refunds are done.",
            "records_before": 100,
            "records_after": 50,
        }),
    ];
    timed([start, work(30), seam, vec![stuck; 20]].concat())
}

#[track_caller]
fn assert_in_order(report: &str, parts: &[&str]) {
    let mut rest = report;
    for part in parts {
        (_, rest) = rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in:\n{report}"));
    }
}

#[test]
fn the_report_says_what_hurt_what_was_lost_what_it_cost_and_what_to_change() {
    let home = Home::new();
    home.write("run.jsonl", lines("billing", "march", troubled()));
    let report = succeeds(&mut home.run(&["analyze", "run.jsonl"]));
    let parts = [
        "Finish the billing report",
        "billing/march, 50 turns, 50 tool calls, 1 boundary, 2026-03-02 09:00 to 2026-03-02 09:27",
        "1 compaction: 1 hurt",
        " 1. Boundary 1 after turn 30, 2026-03-02 09:17\n    critical    ",
        "    Lost        ",
        "The pin “Round every total to 2 decimals.”\n",
        "    Cost        ",
        "    rollback    ",
        "    Run         seamwatch recover billing/march --in run.jsonl\n",
        "What to change",
        "- Repeat every pinned fact and rule word for word",
    ];
    assert_in_order(&report, &parts);
    assert!(!["sk-ant", "\x1b", "p = ", "p < "].iter().any(|it| report.contains(it)), "{report}");
}

#[test]
fn the_details_show_every_subject() {
    let home = Home::new();
    home.write("run.jsonl", lines("billing", "march", troubled()));
    let parts = [
        "  Boundary 1: drifted  after turn 30, 2026-03-02 09:17, auto\n    Behaviour   p ",
        "    Pins        1 lost (rounding; judged by the rules)\n",
        "    Forgetting  unobserved: 40 records traced, 10 unexplained\n",
        "[loop]\n",
        "    Rent        ",
    ];
    assert_in_order(&succeeds(&mut home.run(&["analyze", "run.jsonl", "--details"])), &parts);
}

#[test]
fn what_a_project_keeps_losing_is_offered_for_its_instruction_file() {
    let check = json!({"type": "turn", "tools": [{"name": "bash", "target": "make check-fares"}]});
    let session = |name| {
        let events = [
            json!({"type": "user", "project": "ferry", "text": "Add the night sailings."}),
            check.clone(),
            check.clone(),
            json!({"type": "compaction", "summary_text": "The user said: add the night sailings."}),
        ];
        lines("coder", name, events)
    };
    let helper = json!({"type": "turn", "parent_session": "a", "title": "Count the piers"});
    let home = Home::new();
    home.write("run.jsonl", session("a") + &session("b") + &lines("coder", "helper", [helper]));

    let report = succeeds(&mut home.run(&["analyze", "run.jsonl", "--details"]));
    let parts = [
        "2 sessions\n2 compactions: 0 hurt, and 2 lost something",
        " 1. ferry: Add the night sailings.\n",
        "- Keep the exact commands",
        "Several sessions of ferry lost these",
        "- Use `make check-fares`.\n",
    ];
    assert_in_order(&report, &parts);
    assert!(!report.contains("Count the piers"), "{report}");
}

#[test]
fn results_are_the_servers_whatever_the_order_of_files_and_lines() {
    let config = "[[agents.billing.pins]]\nkey = 'vat'\ntext = 'VAT is 19 percent.'\n";
    let (home, server) = (Home::new(), Server::with_config(config));
    home.write("config.toml", config);
    let mut events = troubled();
    home.write("whole.jsonl", lines("billing", "march", events.clone()));
    events.reverse();
    home.write("parts/1.jsonl", lines("billing", "march", events[..30].to_vec()));
    home.write("parts/2.jsonl", lines("billing", "march", events[20..].to_vec()));
    let logs =
        ["claude-code", "codex", "copilot", "openhands", "pi"].map(|it| format!("{it}.jsonl"));
    for name in logs.iter().map(String::as_str).chain(["opencode.json", "opencode-2.json"]) {
        home.write(&format!("transcripts/{name}"), transcript(name));
    }

    let analysed = home.analyze(&["parts", "transcripts", "--config", "config.toml"]);
    assert_eq!(analysed[..1], home.analyze(&["whole.jsonl", "--config", "config.toml"]));
    assert_eq!(analysed[0]["boundaries"][0]["pins"].as_array().unwrap().len(), 2);
    succeeds(&mut home.run(&["import", "parts", "transcripts", "--server", &server.url]));
    // Claude Code and Copilot each have a sub-agent.
    assert_eq!(analysed.len(), 1 + 7 + 2);
    assert_holds(&server, &analysed);
}

#[test]
fn fail_on_is_a_gate_even_if_nobody_reads_the_report() {
    let home = Home::new();
    home.write("drifted.jsonl", lines("shop", "a", drifting()));
    home.write(
        "steady.jsonl",
        lines("shop", "b", [work(30), vec![compaction()], work(20)].concat()),
    );
    let status = |file, severity| {
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = home.run(&["analyze", file, "--fail-on", severity]);
        command.stdout(closed).output().unwrap().status.code()
    };
    assert_eq!(status("drifted.jsonl", "warning"), Some(3));
    assert_eq!(status("drifted.jsonl", "critical"), Some(0));
    assert_eq!(status("steady.jsonl", "warning"), Some(0));
    assert_eq!(status("steady.jsonl", "dire"), Some(2));
}

#[test]
fn with_no_file_it_finds_and_ranks_the_users_own_transcripts() {
    let home = Home::new();
    assert!(fails(&mut home.run(&["analyze"])).contains("found no transcripts in"));

    home.write(".claude/projects/ferry/a.jsonl", transcript("claude-code.jsonl"));
    home.write(
        ".claude/projects/ferry/memory/notes.md",
        lines("quoted", "in-prose", work(1)).replace('{', "e.g. {"),
    );
    home.write("elsewhere/sessions/2026/rollout.jsonl", transcript("codex.jsonl"));
    let failed_summary = transcript("pi.jsonl").replace("A firing is being planned.", "");
    let worst = home.write(".pi/agent/sessions/kiln/a.jsonl", failed_summary);
    let ranking = succeeds(home.run(&["analyze"]).env("CODEX_HOME", home.path().join("elsewhere")));
    let parts = [
        "\n 1. Plan the next kiln firing.\n    pi/kiln-1, boundary 1 after turn 2, 2026-03-02 09:00\n",
        "    critical    Summary failed\n",
        &format!("    More        seamwatch analyze --details {}\n", worst.display()),
        "Going back to the prompt `Fire to cone 6.`",
        "    Run         seamwatch recover pi/kiln-1\n",
    ];
    assert_in_order(&ranking, &parts);
}

#[test]
fn a_damaged_transcript_warns_and_a_bad_event_fails_but_the_rest_is_reported() {
    let (pi, turn) = (transcript("pi.jsonl"), lines("a", "s", work(1)));
    let (stump, textless) =
        (r#"{"type": "tu"#, r#"{"type": "user", "agent": "a", "session": "s"}"#);
    for (input, status, message) in [
        (format!("{stump}\n{pi}"), 0, "warning: standard input: line 1: the record is cut short"),
        (format!("{stump}\n{turn}{turn}"), 1, "error: standard input: line 1: the record is cut"),
        (format!("{turn}{textless}\n{turn}"), 1, "error: standard input: line 2: `text`"),
    ] {
        let output = with_input(&mut Home::new().run(&["analyze", "--json", "-"]), &input);
        let errors = String::from_utf8(output.stderr).unwrap();
        assert!(errors.starts_with(message) && errors.lines().count() == 1, "{errors}");
        assert_eq!(output.status.code(), Some(status));
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()[0]["turns"], 2);
    }
}

#[test]
fn a_file_that_gives_nothing_is_an_error_with_its_cause() {
    let home = Home::new();
    let packed = zstd::encode_all(transcript("pi.jsonl").as_bytes(), 1).unwrap();
    home.write("cut.zst", &packed[..packed.len() / 2]);
    home.write("empty.jsonl", "");
    home.write("logs/app.jsonl", r#"{"level": "debug"}"#);
    home.write("table.csv", "name,size\n");
    for (file, cause) in [
        ("missing.jsonl", "cannot read missing.jsonl"),
        ("cut.zst", "cut.zst: cannot be read to its end"),
        ("empty.jsonl", "found no events"),
        ("table.csv", "table.csv: neither events nor"),
        ("logs", "warning: passed over 1 file of another kind, such as logs/app.jsonl"),
    ] {
        let errors = fails(&mut home.run(&["analyze", file]));
        assert!(errors.contains(cause), "{errors}");
    }
}

#[test]
fn recorded_text_cannot_drive_the_terminal() {
    let (home, escape) = (Home::new(), "\x1b]0;owned\x07\r");
    let events = [
        json!({"type": "pin", "key": escape, "text": format!("Keep {escape} for 7 days."), escape: 1}),
        json!({"type": "checkpoint", "ref": escape, "parent_session": escape, "project": escape, "title": escape}),
        json!({"type": "compaction", "trigger": escape, "summary_text": ""}),
    ];
    home.write(
        &format!("runs/{escape}.jsonl"),
        lines(escape, "a", events) + &lines("b", escape, work(1)),
    );
    let Output { status, stdout, stderr } =
        home.run(&["analyze", "runs", "--details"]).output().unwrap();
    let printed = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert!(status.success() && printed.contains("owned"), "{printed}");
    assert!(!printed.chars().any(|c| c.is_control() && c != '\n'), "{printed:?}");
}

#[test]
fn the_gate_sees_a_finding_at_a_boundary_too_old_to_be_shown() {
    let home = Home::new();
    let loss = json!({"type": "compaction", "records_before": 5, "records_after": 3});
    home.write("run.jsonl", lines("a", "s", timed([vec![loss], vec![compaction(); 120]].concat())));
    let output = home.run(&["analyze", "run.jsonl", "--fail-on", "critical"]).output().unwrap();
    assert_eq!(output.status.code(), Some(3));
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let home = Home::new();
    home.write("run.jsonl", lines("a", "s", work(1)));
    succeeds(home.run(&["analyze", "run.jsonl"]).env("SEAMWATCH_CONFIG", ""));
}
