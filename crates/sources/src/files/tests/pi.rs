//! pi's tree of records.

use serde_json::json;

use super::*;

/// A prompt whose text is its id.
fn prompt(id: &str, parent: &str) -> Value {
    let message = json!({"role": "user", "content": id});
    json!({"type": "message", "id": id, "parentId": parent, "message": message})
}

fn cut(id: &str, parent: &str, first_kept: &str) -> Value {
    json!({"type": "compaction", "id": id, "parentId": parent, "summary": id,
        "firstKeptEntryId": first_kept, "tokensBefore": 900})
}

fn session(records: impl IntoIterator<Item = Value>) -> Vec<Event> {
    events(lines([json!({"type": "session", "id": "s"})].into_iter().chain(records)))
}

/// What each compaction keeps beside its summary.
fn kept(events: &[Event]) -> Vec<String> {
    let kept = |event: &Event| match &event.payload {
        Payload::Compaction(it) => Some(it.retained_text.as_ref()?.replace("\n\n", " ")),
        _ => None,
    };
    events.iter().filter_map(kept).collect()
}

#[test]
fn a_kept_tail_lies_on_the_branch_that_was_returned_to() {
    let branches = [prompt("a", "s"), prompt("b", "a"), prompt("other", "a"), prompt("c", "b")];
    assert_eq!(kept(&session(branches.into_iter().chain([cut("x", "c", "b")]))), ["b c"]);
}

#[test]
fn a_return_to_a_branch_puts_its_compaction_back_in_force() {
    let events = session([
        prompt("a", "s"),
        prompt("b", "a"),
        cut("x", "b", "b"),
        prompt("c", "x"),
        prompt("other", "a"),
        prompt("d", "c"),
        prompt("e", "c"),
        prompt("f", "x"),
    ]);
    let mut sketch = sketch(&events);
    sketch.retain(|event| !event.starts_with("mark"));
    assert_eq!(
        sketch.join(", "),
        "user a, user b, cut ?, user c, back to b, user other, back to other, cut branch, user d, \
         back to d, user e, back to c, cut branch, user f"
    );
    assert_eq!(kept(&events)[..2], ["b", "b c"]);
}

#[test]
fn an_edit_of_the_context_holds_on_its_own_branch() {
    let edit = |id, parent, target, replacement: Value| {
        json!({"type": "context_edit", "id": id, "parentId": parent, "targetId": target,
            "replacement": replacement})
    };
    let events = session([
        prompt("a", "s"),
        prompt("b", "a"),
        edit("e1", "b", "a", json!(null)),
        edit("e2", "e1", "b", json!({"content": "B"})),
        cut("x", "e2", "a"),
        cut("y", "b", "a"),
    ]);
    assert_eq!(kept(&events), ["B", "a b"]);
}

#[test]
fn a_fork_inherits_the_records_from_before_its_header() {
    const PARENT: &str = "0badcafe-0000-7000-8000-000000000001";
    let header =
        json!({"type": "session", "id": "s", "parentSession": format!("/x/1_{PARENT}.jsonl")});
    let records = [(header, 5), (prompt("a", "s"), 1), (prompt("b", "a"), 6)];
    let events = events(lines(records.map(|(mut record, millis)| {
        record["timestamp"] = json!(millis);
        record
    })));
    assert_eq!(sketch(&events), ["^mark a", "^user a", "mark b", "user b"]);
    assert_eq!(events[0].inherited_from.as_deref(), Some(PARENT));
}
