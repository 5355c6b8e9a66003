//! A support agent whose newest version writes shorter summaries, and does worse for it.

use seamwatch_model::event::ToolKind;

use super::SMALL_MODEL;
use super::craft::{Line, Task, Tool};
use super::script::Script;

const SHIFTS_PER_VERSION: usize = 12;

const LOOKUP: Tool = Tool("lookup_ticket", ToolKind::Read);
const POLICY: Tool = Tool("search_policy", ToolKind::Read);
const REPLY: Tool = Tool("send_reply", ToolKind::Write);

const TICKETS: Task = Task {
    request: "Work through the open tickets on late deliveries, damaged parcels and returns.",
    lines: &[
        Line("The next order has a ticket about {issue}.", LOOKUP, "{area}/{part} {issue}"),
        Line("", POLICY, "{issue} for {area}/{part}"),
        Line("Told the customer what we do about {issue}.", REPLY, "{area}/{part}"),
    ],
    area: "orders",
    parts: &["SO-4102", "SO-4117", "SO-4123", "SO-4130", "SO-4146", "SO-4151"],
    issues: &["late deliveries", "damaged parcels", "returns"],
};
const IN_GREEK: Task = Task {
    lines: &[
        Line("Το αίτημα αφορά μια παραγγελία που καθυστέρησε.", LOOKUP, "{area}/{part} {issue}"),
        Line("Ελέγχω τι προβλέπει η πολιτική μας.", POLICY, "{issue} for {area}/{part}"),
        Line("Απάντησα στον πελάτη και έκλεισα το αίτημα.", REPLY, "{area}/{part}"),
    ],
    ..TICKETS
};

/// Newest first.
pub fn sessions() -> Vec<Script> {
    (1..=2 * SHIFTS_PER_VERSION).rev().map(shift).collect()
}

fn shift(number: usize) -> Script {
    let is_new = number > SHIFTS_PER_VERSION;
    let version = if is_new { "prompt-v8" } else { "prompt-v7" };
    let mut script =
        Script::new("support-bot", &format!("shift-{number:02}"), version, SMALL_MODEL);
    script.title = format!("Open tickets, shift {number}");
    script.output_tokens = if is_new { 1_500 } else { 900 };
    script.begin(&TICKETS, 24);
    let tickets_named = if is_new { 1 + number % 2 } else { 5 + number % 5 };
    script.compact(&script.summary(&TICKETS, tickets_named, ""));
    match number {
        23 => script.work(&IN_GREEK, 20),
        15 | 18 | 21 => ask_again(&mut script),
        _ => script.work(&TICKETS, 20),
    };
    script.end("The queue is handed over to the next shift.");
    script
}

fn ask_again(script: &mut Script) -> &mut Script {
    for _ in 0..20 {
        script.turn("Could you give me your order number?", REPLY.on("orders/SO-4130"));
    }
    script
}
