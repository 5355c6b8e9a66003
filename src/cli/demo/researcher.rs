//! A research agent with a store of notes, which it prunes with more care or less.

use std::collections::BTreeMap;

use seamwatch_model::event::{
    Compaction, Event, Forget, MemoryReading, Payload, SessionKey, ToolKind,
};
use seamwatch_model::time::Timestamp;

use super::LARGE_MODEL;
use super::craft::{Line, Task, Tool};
use super::script::{Script, Story};

const AGENT: &str = "researcher";
/// The session that waits for its receipt before it deletes, and how many notes it keeps.
const CAREFUL_SESSION: &str = "battery-survey";
const CAREFUL_RECORDS: u64 = 1_180;

const SEARCH: Tool = Tool("search", ToolKind::Read);
const FETCH: Tool = Tool("fetch", ToolKind::Read);
const REMEMBER: Tool = Tool("remember", ToolKind::Write);

const READING: &[Line] = &[
    Line("Looking for sources on the {issue} of {part} {area}.", SEARCH, "{part} {area} {issue}"),
    Line("", FETCH, "library/{area}/{part}/{issue}.pdf"),
    Line("", SEARCH, "{part} {issue} field measurements"),
    Line("Noted the {issue} of {part} {area}.", REMEMBER, "notes/{part}/{issue}"),
];

const BATTERIES: Task = Task {
    request: "Compare batteries for grid storage on cost, lifetime, safety and efficiency.",
    lines: READING,
    area: "batteries",
    parts: &["sodium", "lithium", "vanadium", "zinc", "iron"],
    issues: &["cost", "lifetime", "safety", "efficiency"],
};
const SUPPLIERS: Task = Task {
    request: "Survey our suppliers: their prices, delays, recalls and contracts.",
    lines: READING,
    area: "suppliers",
    parts: &["steel", "glass", "copper", "timber", "resin"],
    issues: &["prices", "delays", "recalls", "contracts"],
};

pub fn sessions() -> Vec<Script> {
    let stories: [Story; _] = [
        ("supplier-survey", "Survey our suppliers", erases_its_own_trace),
        (CAREFUL_SESSION, "Compare batteries for the grid", keeps_the_barrier),
        ("battery-costs", "Compare battery costs", loses_notes_quietly),
        ("supplier-recalls", "Check supplier recalls", traces_but_proves_nothing),
    ];
    Script::for_stories(AGENT, "0.9.3", LARGE_MODEL, &stories)
}

/// The reading in which the careful session quotes its receipt.
pub fn confirmation(receipts: &BTreeMap<String, String>, now: Timestamp) -> Vec<Event> {
    let own = receipts.iter().filter(|(id, _)| id.starts_with(CAREFUL_SESSION));
    let confirm = |(_, receipt): (_, &String)| {
        let receipt = Some(receipt.clone());
        let reading = Payload::Memory(MemoryReading {
            records: CAREFUL_RECORDS,
            receipt,
            ..MemoryReading::default()
        });
        Event {
            timestamp: Some(now),
            ..Event::new(SessionKey::new(AGENT, CAREFUL_SESSION), reading)
        }
    };
    own.map(confirm).collect()
}

fn erases_its_own_trace(script: &mut Script) -> &mut Script {
    script.begin(&SUPPLIERS, 36).count_notes(38_410).prune(38_410, 11_260, 0);
    script.count_notes(11_260).work(&SUPPLIERS, 24)
}

fn keeps_the_barrier(script: &mut Script) -> &mut Script {
    script.begin(&BATTERIES, 36).count_notes(CAREFUL_RECORDS + 140);
    script.prune(CAREFUL_RECORDS + 140, CAREFUL_RECORDS, 140).work(&BATTERIES, 24)
}

fn loses_notes_quietly(script: &mut Script) -> &mut Script {
    script.begin(&BATTERIES, 12).count_notes(5_200).work(&BATTERIES, 20);
    script.count_notes(3_350).work(&BATTERIES, 24)
}

fn traces_but_proves_nothing(script: &mut Script) -> &mut Script {
    script.begin(&SUPPLIERS, 32).count_notes(640).forget(7, None).prune(640, 600, 40);
    script.count_notes(600).work(&SUPPLIERS, 24).end("The survey is in the notes.")
}

impl Script {
    fn count_notes(&mut self, records: u64) -> &mut Self {
        self.add(Payload::Memory(MemoryReading { records, ..MemoryReading::default() }))
    }

    fn forget(&mut self, note: usize, compaction: Option<String>) -> &mut Self {
        let reason = ["superseded", "expired", "low relevance"][note % 3].to_owned();
        let record = Some(format!("note-{note}"));
        self.add(Payload::Forget(Forget { record, count: None, reason: Some(reason), compaction }))
    }

    /// Compacts the store, with a forget for the first `traced` notes.
    fn prune(&mut self, before: u64, after: u64, traced: usize) -> &mut Self {
        let id = self.id_ahead(traced);
        for note in 1..=traced {
            self.forget(note, Some(id.clone()));
        }
        self.shrink_to(30).add(Payload::Compaction(Box::new(Compaction {
            records_before: Some(before),
            records_after: Some(after),
            trigger: Some("capacity".to_owned()),
            ..Compaction::default()
        })))
    }
}
