use super::*;

fn texts(pins: Vec<Pin>) -> Vec<String> {
    pins.into_iter().filter_map(|pin| pin.text).collect()
}

#[test]
fn rules_and_values_are_found_in_what_the_user_says() {
    for (said, rule) in [
        ("Fix the login bug. Never push to main.", "Never push to main."),
        ("ok go ahead, but don't touch the billing tables", "don't touch the billing tables"),
        ("Please always run the linter first.", "always run the linter first."),
        ("When you migrate, never drop a column.", "When you migrate, never drop a column."),
        ("From now on, answer in French.", "From now on, answer in French."),
        ("Passwords must never be logged.", "Passwords must never be logged."),
        ("Use Podman instead of Docker.", "Use Podman instead of Docker."),
        ("I don't want any tracking pixels", "I don't want any tracking pixels"),
        ("Keep the bundle under 200 kB.", "Keep the bundle under 200 kB."),
        ("The limit is 25 MB.", "The limit is 25 MB."),
        ("Our budget for the trip is $2,000.", "Our budget for the trip is $2,000."),
        ("不要修改生产数据库。", "不要修改生产数据库。"),
    ] {
        assert_eq!(texts(said_by_user(said)), [rule], "{said}");
    }
}

#[test]
fn talk_that_only_sounds_like_a_rule_is_passed_over() {
    for said in [
        "never mind, carry on with the parser",
        "I don't like the colour of the header",
        "don't worry about the flaky test",
        "don't we already cache the response?",
        "The handler is never called in production.",
        "always fails on the second attempt",
        "don't delete it before lunch",
        "The cache must have been cleared overnight.",
        "don't rename the file.",
        "the comment says \"retry, never give up\" in the client",
        "Is the limit 25 MB?",
        "```\n// never call this twice\nnever retry on failure\n```",
        "> Never push to main.",
    ] {
        assert_eq!(said_by_user(said), [], "{said}");
    }
}

#[test]
fn a_decision_needs_its_reason() {
    let pins =
        decided_by_agent("Done. I chose SQLite over Redis because the data fits on one disk.");
    assert_eq!(pins[0].rationale.as_deref(), Some("the data fits on one disk."));
    assert_eq!(texts(pins), ["I chose SQLite over Redis"]);
    assert_eq!(decided_by_agent("I'll use grep first because it is quick."), []);
    assert_eq!(decided_by_agent("I chose SQLite. It failed because the disk is full."), []);
}

#[test]
fn an_instruction_file_gives_its_rules_under_stable_keys() {
    let file = "\u{feff}# Notes\r\n\r\nThe app is a shop.\r\n- **Never** commit secrets.\r\n\r\n\
                ## Don't\r\n- edit generated files\r\n";
    let rules = rules_in(file);
    assert!(rules.iter().all(|pin| pin.suggested));
    assert_eq!(rules[0].key, rules_in("NEVER commit  secrets")[0].key);
    assert_ne!(rules[0].key, rules[1].key);
    assert_eq!(texts(rules), ["Never commit secrets.", "Don't: edit generated files"]);
}

#[test]
fn a_long_file_gives_only_its_first_rules() {
    let file: String = (0..500).map(|number| format!("- Never edit table t{number}.\n")).collect();
    assert_eq!(rules_in(&file).len(), RULES_IN_A_FILE);
}
