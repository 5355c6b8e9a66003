//! `calibrate` and `backtest`, on an agent's history.

use std::fs;

use serde_json::{Value, json};

use crate::harness::events::{compaction, drifting, lines, strange_window, usual_window};
use crate::harness::{Server, fails, seamwatch, succeeds};

/// Room for 28 placebo boundaries.
fn long_session() -> Vec<Value> {
    vec![usual_window(); 30]
}

#[test]
fn a_calibration_is_stored_and_scores_the_agents_new_sessions() {
    let server = Server::start();
    for session in 0..10 {
        server.tell("bot", &format!("old-{session}"), long_session());
    }
    let calibrate = || server.command(&["calibrate", "--name", "march", "--profile"]);
    let report = succeeds(&mut calibrate());
    assert!(report.contains("Stored for bot."), "{report}");
    assert!(report.contains("held out of the fit: 0 of "), "{report}");
    assert!(fails(&mut calibrate()).contains("already has a calibration called \"march\""));

    let outcome = |agent, session, events| {
        server.tell(agent, session, events);
        let boundary = &server.session(agent, session)["boundaries"][0];
        json!([boundary["calibration"], boundary["verdict"]])
    };
    assert_eq!(outcome("bot", "long", drifting()), json!(["march", "drifted"]));
    assert_eq!(outcome("bot", "a", vec![compaction(), usual_window()]), json!(["march", "stable"]));
    assert_eq!(
        outcome("bot", "b", vec![compaction(), strange_window()]),
        json!(["march", "drifted"])
    );
    let unfitted = outcome("other", "c", vec![compaction(), strange_window()]);
    assert_eq!(unfitted, json!(["built-in", "insufficient_data"]));

    let backtest = succeeds(&mut server.command(&["backtest", "--agent", "bot"]));
    assert!(backtest.contains("calibration: march"), "{backtest}");
}

#[test]
fn calibrate_refuses_too_little_history_and_a_mixture_of_agents() {
    let server = Server::start();
    server.tell("bot", "one", long_session());
    assert!(fails(&mut server.command(&["calibrate"])).contains("too little history"));
    server.tell("other", "one", long_session());
    assert!(fails(&mut server.command(&["calibrate"])).contains("choose with --agent"));
    let unknown = fails(&mut server.command(&["backtest", "--calibration", "none"]));
    assert!(unknown.contains("no calibration called \"none\""), "{unknown}");
}

#[test]
fn files_give_the_same_calibration_each_time_and_backtest_counts_their_alerts() {
    let folder = tempfile::tempdir().unwrap();
    let dated = |events: Vec<Value>, day: u64| {
        events.into_iter().map(move |mut event| {
            event["timestamp"] = json!(1_700_000_000 + day * 86_400);
            event
        })
    };
    let healthy = (0..10).map(|day| lines("bot", &format!("s{day}"), dated(long_session(), day)));
    let history: String = healthy.chain([lines("bot", "bad", dated(drifting(), 14))]).collect();
    fs::write(folder.path().join("runs.jsonl"), history).unwrap();
    let run = |arguments: &str| {
        succeeds(seamwatch().current_dir(folder.path()).args(arguments.split(' ')))
    };

    let [first, second] = ["first.json", "second.json"].map(|file| {
        run(&format!("calibrate runs.jsonl --name own --output {file}"));
        fs::read_to_string(folder.path().join(file)).unwrap()
    });
    assert_eq!(first, second);
    assert!(!first.contains("invoice") && !folder.path().join("seamwatch.db").exists());

    let report = run("backtest runs.jsonl --calibration-file first.json --rates 0.01 --json");
    let outcome = &serde_json::from_str::<Value>(&report).unwrap()[0]["settings"][0];
    assert_eq!((&outcome["alerts"], &outcome["alerts_a_week"]), (&json!(1), &json!(0.5)));
    assert_eq!(outcome["placebos"]["alarms"], 0);
    let count = |field| outcome["faults"]["other_tool"][field].as_u64().unwrap();
    assert!(count("cases") > 50 && count("alarms") * 10 > count("cases") * 9, "{outcome}");
}
