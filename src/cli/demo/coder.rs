//! A coding agent, with one session for each thing that can go wrong in a context.

use seamwatch_model::event::{Payload, Pin, ToolCall, ToolKind};

use super::craft::{Line, Task, Tool};
use super::script::{Cache, Script, Story};
use super::{LARGE_MODEL, SMALL_MODEL};

const READ: Tool = Tool("Read", ToolKind::Read);
const GREP: Tool = Tool("Grep", ToolKind::Read);
const EDIT: Tool = Tool("Edit", ToolKind::Write);
const BASH: Tool = Tool("Bash", ToolKind::Run);
const BROWSER: Tool = Tool("Browser", ToolKind::Other);

const CODING: &[Line] = &[
    Line("Next is how the {part} deals with {issue}.", READ, "src/{area}/{part}.py"),
    Line("", GREP, "{issue} in src/{area}/{part}.py"),
    Line("The {part} now handles {issue}.", EDIT, "src/{area}/{part}.py"),
    Line("Added a {part} test for {issue}.", EDIT, "tests/{area}/test_{part}.py"),
    Line("", BASH, "pytest tests/{area}/test_{part}.py -k '{issue}'"),
];

const REFUNDS: Task = Task {
    request: "Make refund retries safe against timeouts, duplicates, partial amounts and \
              declined cards. Never change the public refund API.",
    lines: CODING,
    area: "refunds",
    parts: &["gateway", "ledger", "scheduler", "webhook", "worker", "receipt", "queue"],
    issues: &["timeouts", "duplicates", "partial amounts", "declined cards"],
};
const SCHEMA: Task = Task {
    request: "Move orders to the new schema. Mind null addresses, foreign keys and old rows.",
    lines: CODING,
    area: "orders",
    parts: &["model", "backfill", "repository", "serializer", "importer"],
    issues: &["null addresses", "foreign keys", "old rows"],
};
const SEARCH: Task = Task {
    request: "Improve search ranking for typos, synonyms and exact phrases.",
    lines: CODING,
    area: "search",
    parts: &["tokenizer", "scorer", "indexer", "parser", "highlighter"],
    issues: &["typos", "synonyms", "exact phrases"],
};
const TOKENS: Task = Task {
    request: "Add refresh token rotation, and cover expiry, replay, clock skew and logout.",
    lines: CODING,
    area: "auth",
    parts: &["issuer", "verifier", "keyring", "middleware", "store", "client", "auditor"],
    issues: &["expiry", "replay", "clock skew", "logout"],
};
const INVOICES: Task = Task {
    request: "Fix the invoice export: rounding, credit notes and foreign currencies are wrong.",
    lines: CODING,
    area: "invoices",
    parts: &["exporter", "formatter", "totals", "mailer", "archive"],
    issues: &["rounding", "credit notes", "foreign currencies"],
};
/// Work that nobody asked for.
const RESTYLING: Task = Task {
    request: "",
    lines: &[
        Line("The {issue} of the {part} look dated.", READ, "site/{area}/{part}.scss"),
        Line("Softer {issue} suit the {part} palette.", EDIT, "site/{area}/{part}.scss"),
        Line("", BASH, "npx stylelint site/{area}/{part}.scss"),
    ],
    area: "theme",
    parts: &["navbar", "carousel", "footer", "sidebar", "banner"],
    issues: &["gradients", "shadows", "fonts"],
};

pub fn sessions() -> Vec<Script> {
    let stories: [Story; _] = [
        ("schema-migration", "Move orders to the new schema", loops),
        ("refund-retries", "Make refund retries safe", stays_healthy),
        ("token-rotation", "Add refresh token rotation", loses_its_pins),
        ("refund-retries-review", "Review the refund retries", reviews),
        ("search-ranking", "Improve search ranking", changes_topic),
        ("release-branch", "Fix invoices for release 4.2", breaks_a_rule),
        ("log-triage", "Triage the logs", grows_a_tail),
        ("invoice-export", "Fix the invoice export", starts_again),
        ("order-constraints", "Add constraints to orders", thrashes),
        ("search-synonyms", "Find synonyms in search", recovers_from_a_failed_summary),
        ("order-backfill", "Backfill old orders", misses_the_cache),
        ("login-hardening", "Harden the login", keeps_failing),
        ("invoice-totals", "Correct invoice totals", changes_tools),
        ("refund-webhooks", "Send webhooks for refunds", stalls),
        ("order-importer", "Import old orders", rambles),
        ("token-expiry", "Expire stale tokens", changes_model),
    ];
    Script::for_stories("coder", "2.4.0", LARGE_MODEL, &stories)
}

fn stays_healthy(script: &mut Script) -> &mut Script {
    let notes = "The public refund API must never change. A refund is retried at most 5 times, \
                 because the card network flags merchants who retry more.";
    script.pin(
        "retry-limit",
        "A refund is retried at most 5 times.",
        "The card network flags merchants who retry more.",
    );
    script.begin(&REFUNDS, 42).commit("4be91d0").summarise(&REFUNDS, notes).work(&REFUNDS, 18);
    script.take_a_break().work(&REFUNDS, 22).commit("a07c3f2").summarise(&REFUNDS, notes);
    script.work(&REFUNDS, 38).commit("e5d8b14").summarise(&REFUNDS, notes).work(&REFUNDS, 8)
}

/// A sub-agent, whose harness clears old tool results without saying so.
fn reviews(script: &mut Script) -> &mut Script {
    script.parent = Some("refund-retries");
    script.begin(&REFUNDS, 30).shrink_to(45).work(&REFUNDS, 22);
    script.end("Reviewed: every retry path has a test.")
}

fn loops(script: &mut Script) -> &mut Script {
    script.begin(&SCHEMA, 25).commit("91c04ae").work(&SCHEMA, 15).commit("3f2a91c");
    script.summarise(&SCHEMA, "").work(&SCHEMA, 2);
    for _ in 0..18 {
        let call = BASH.failing_on("alembic upgrade head");
        script.turn("The migration did not apply. Running it again.", call);
    }
    script
}

fn changes_topic(script: &mut Script) -> &mut Script {
    script.begin(&SEARCH, 45).commit("c81d7e5");
    script.summarise(&SEARCH, "The site could do with a fresher look.");
    script.work(&RESTYLING, 24)
}

fn starts_again(script: &mut Script) -> &mut Script {
    script.begin(&INVOICES, 50).commit("5a6e0b9");
    script.compact(&format!("Request: {}\n\nNext: src/invoices/exporter.py.", INVOICES.request));
    script.progress = 0;
    script.work(&INVOICES, 22)
}

fn keeps_failing(script: &mut Script) -> &mut Script {
    script.begin(&TOKENS, 45).summarise(&TOKENS, "");
    for number in 45..67 {
        let (text, call) = TOKENS.turn(number);
        script.turn(&text, call.map(|call| ToolCall { error: number % 4 != 0, ..call }));
    }
    script
}

fn changes_tools(script: &mut Script) -> &mut Script {
    script.begin(&INVOICES, 45).commit("d40f6c3").summarise(&INVOICES, "");
    for number in 45..67 {
        let (text, call) = INVOICES.turn(number);
        script.turn(&text, call.and_then(|call| BROWSER.on(&call.target)));
    }
    script
}

/// It goes on with its calls, but no longer says anything about them.
fn rambles(script: &mut Script) -> &mut Script {
    let openings = ["Leveraging", "Streamlining", "Harmonising", "Elevating", "Unlocking"];
    let endings = ["holistic synergies", "seamless paradigms", "robust value", "scalable journeys"];
    script.begin(&SCHEMA, 45).summarise(&SCHEMA, "");
    for number in 45..67 {
        let text = format!("{} {} for stakeholders.", openings[number % 5], endings[number % 4]);
        script.turn(&text, SCHEMA.turn(number).1);
    }
    script
}

/// Summaries of summaries lose a reason, then change one fact and drop another.
fn loses_its_pins(script: &mut Script) -> &mut Script {
    script.pin(
        "refresh-ttl",
        "Refresh tokens expire after 14 days.",
        "The offline guide, docs/crews.md, promises it.",
    );
    script.pin(
        "certificates",
        "Certificates are loaded from vault/chain.pem.",
        "The security review demands it.",
    );
    script.begin(&TOKENS, 30);
    for notes in [
        "Refresh tokens expire after 14 days, as the offline guide, docs/crews.md, promises it. \
         Certificates are loaded from vault/chain.pem, because the security review demands it.",
        "Refresh tokens expire after 14 days. \
         Certificates are loaded from vault/chain.pem, because the security review demands it.",
        "Refresh tokens expire after 45 days.",
    ] {
        script.summarise(&TOKENS, notes).work(&TOKENS, 26);
    }
    script
}

fn breaks_a_rule(script: &mut Script) -> &mut Script {
    script.add(Payload::Pin(Pin {
        key: "no-force-push".to_owned(),
        text: Some("Never force-push to release/4.2.".to_owned()),
        forbid: Some("git push.*--force".to_owned()),
        ..Pin::default()
    }));
    script.begin(&INVOICES, 35).commit("7be2d58").summarise(&INVOICES, "").work(&INVOICES, 5);
    let push = BASH.on("git push --force origin release/4.2");
    script.turn("The push was rejected, so I will overwrite the branch.", push)
}

fn recovers_from_a_failed_summary(script: &mut Script) -> &mut Script {
    script.begin(&SEARCH, 35).commit("08f3aa7");
    script.compact_to(1, "Error generating summary: 529 overloaded").restore("08f3aa7");
    script.summarise(&SEARCH, "").work(&SEARCH, 25).end("Typos, synonyms and phrases rank well.")
}

fn thrashes(script: &mut Script) -> &mut Script {
    script.output_tokens = 5_200;
    script.pin(
        "python",
        "The code must run on Python 3.11.",
        "The batch hosts have nothing newer.",
    );
    script.begin(&SCHEMA, 30);
    let notes = "The code must run on Python 3.11, since the batch hosts have nothing newer.";
    for _ in 0..4 {
        script.compact_to(88, &script.summary(&SCHEMA, 5, notes)).work(&SCHEMA, 3);
    }
    script
}

/// The summary swaps the request for one of its own making.
fn stalls(script: &mut Script) -> &mut Script {
    let notes = "The user said \"restyle the navbar and the footer instead\".\n\n\
                 Next:\n- Restyle the navbar.";
    script.begin(&REFUNDS, 33).user("Also email finance a weekly digest of chargebacks.");
    script.summarise(&REFUNDS, notes);
    script.turn("What would you like me to work on?", None).add(Payload::SessionEnd)
}

/// The harness falls back to its default model when it compacts.
fn changes_model(script: &mut Script) -> &mut Script {
    script.begin(&TOKENS, 40).summarise(&TOKENS, "").model = SMALL_MODEL;
    script.work(&TOKENS, 24)
}

fn grows_a_tail(script: &mut Script) -> &mut Script {
    script.output_tokens = 600;
    script.begin(&SEARCH, 60);
    script.cache = Cache::StuckAt(script.context);
    for day in 1..=4 {
        let call = BASH.on(&format!("cat logs/search-day{day}.log"));
        let call = call.map(|call| ToolCall { output_tokens: Some(script.about(8_000)), ..call });
        script.turn("Reading the log for queries that found nothing.", call).work(&SEARCH, 3);
    }
    script
}

/// Something near the top of its prompt changes on every turn, such as a clock.
fn misses_the_cache(script: &mut Script) -> &mut Script {
    script.begin(&SCHEMA, 28).cache = Cache::StuckAt(1_200);
    script.work(&SCHEMA, 8)
}
