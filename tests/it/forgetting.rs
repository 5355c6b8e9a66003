//! The forgetting audit, from a memory store's point of view.

use serde_json::{Value, json};

use crate::harness::events::{lines, work};
use crate::harness::{Server, succeeds};

const AGENT: &str = "librarian";
/// How many records a compaction keeps.
const KEPT: usize = 5;

/// A memory store with the flaw that the audit is for: the trace of a forget is one more record,
/// which the same compaction deletes.
struct MemoryStore {
    session: &'static str,
    records: Vec<String>,
    traces: Vec<Value>,
}

impl MemoryStore {
    fn filled(session: &'static str) -> Self {
        Self { session, records: (0..40).map(|n| format!("note-{n}")).collect(), traces: vec![] }
    }

    /// Writes a trace for each record that is about to go, and returns the compaction event.
    fn plan(&mut self) -> Value {
        let forget = |record| json!({"type": "forget", "record": record, "compaction": "c1"});
        self.traces = self.records[KEPT..].iter().map(forget).collect();
        let before = self.records.len();
        json!({"type": "compaction", "id": "c1", "records_before": before, "records_after": KEPT})
    }

    fn delete(&mut self) {
        self.records.truncate(KEPT);
        self.traces.clear();
    }

    /// Sends the traces that it still has, and then `event`.
    fn export(&self, server: &Server, event: Value) -> reqwest::Result<Value> {
        let body = lines(AGENT, self.session, self.traces.iter().cloned().chain([event]));
        let request = server.request(reqwest::Method::POST, "/v1/events?wait=true");
        request.body(body).send()?.error_for_status()?.json()
    }

    fn compact_then_export(&mut self, server: &Server) -> reqwest::Result<Value> {
        let compaction = self.plan();
        self.delete();
        self.export(server, compaction)
    }

    fn compact_behind_the_barrier(&mut self, server: &Server) -> reqwest::Result<Value> {
        let compaction = self.plan();
        let receipt = &self.export(server, compaction)?["receipts"]["c1"];
        self.delete();
        self.export(server, json!({"type": "memory", "records": KEPT, "receipt": receipt}))
    }

    fn audit(&self, server: &Server) -> Value {
        let boundary = &server.session(AGENT, self.session)["boundaries"][0];
        json!([boundary["observation"], boundary["barrier"], boundary["forgetting"]["unexplained"]])
    }
}

#[test]
fn only_the_barrier_keeps_a_store_from_deleting_its_own_evidence() {
    let mut server = Server::start();

    let mut careless = MemoryStore::filled("careless");
    let reply = careless.compact_then_export(&server).unwrap();
    assert_eq!(careless.audit(&server), json!(["unobserved", "unproven", 35]));
    assert_eq!(reply["recommendations"][0]["action"], "investigate");

    let mut careful = MemoryStore::filled("careful");
    server.kill();
    careful.compact_behind_the_barrier(&server).unwrap_err();
    assert_eq!(careful.records.len(), 40);

    server.restart();
    careful.compact_behind_the_barrier(&server).unwrap();
    assert_eq!(careful.records.len(), KEPT);
    assert_eq!(careful.audit(&server), json!(["observed", "proven", 0]));
}

fn forget(record: &str, compaction: Option<&str>) -> Value {
    json!({"type": "forget", "record": record, "reason": "stale", "compaction": compaction})
}

/// The `field` of every item of a list that is read `limit` at a time.
fn paged(server: &Server, path: &str, limit: usize, field: &str) -> Value {
    let (mut values, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = server.get(&format!("{path}limit={limit}&cursor={cursor}")).ok();
        let items = page["items"].as_array().unwrap();
        values.extend(items.iter().map(|item| item[field].clone()));
        let Some(next) = page["next"].as_str() else { return json!(values) };
        assert_eq!(items.len(), limit);
        cursor = next.to_owned();
    }
}

fn boundary_ids(server: &Server, session: &str) -> Vec<String> {
    let session = server.session(AGENT, session);
    let boundaries = session["boundaries"].as_array().unwrap();
    boundaries.iter().map(|boundary| boundary["id"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_boundary_lists_its_messages_and_only_its_own_forgets() {
    let server = Server::start();
    let compaction = json!({"type": "compaction", "id": "c1", "dropped_ids": ["m1", "m2", "m3"]});
    let events = [
        vec![forget("early", Some("c1")), forget("routine", None)],
        work(1),
        vec![forget("before", None), forget("orphan", Some("c9")), compaction],
        vec![json!({"type": "forget", "count": 7}), json!({"type": "memory", "records": 100})],
        vec![forget("between", None), json!({"type": "memory", "records": 80})],
        vec![forget("late", Some("c1"))],
    ];
    server.tell(AGENT, "s", events.concat());
    // An event that belongs before all the others shifts every position.
    server.tell(AGENT, "s", [json!({"type": "turn", "timestamp": "2020-01-01T00:00:00Z"})]);

    let ids = boundary_ids(&server, "s");
    let path = |index: usize| format!("/v1/boundaries/{}/dropped?", ids[index]);
    for limit in [1, 2, 3, 7, 100] {
        let expected = json!(["m1", "m2", "m3", "early", "before", null, "late"]);
        assert_eq!(paged(&server, &path(0), limit, "id"), expected);
    }
    let items = &server.get(&path(0)).ok()["items"];
    assert_eq!(items[0], json!({"type": "message", "id": "m1"}));
    assert_eq!(
        json!([items[3]["type"], items[3]["reason"], items[5]["count"]]),
        json!(["record", "stale", 7])
    );
    assert_eq!(paged(&server, &path(1), 100, "id"), json!(["between"]));

    assert_eq!(server.get(&format!("{}cursor=soon", path(0))).status, 400);
    assert_eq!(server.get("/v1/boundaries/b_none/dropped").status, 404);
}

#[test]
fn a_large_compaction_is_paged_without_gaps() {
    let server = Server::start();
    let records: Vec<_> = (0..1_500).map(|n| format!("r{n}")).collect();
    let compaction = json!({"type": "compaction", "records_before": 1_500, "records_after": 0});
    server.tell(AGENT, "s", records.iter().map(|id| forget(id, None)).chain([compaction]));
    let path = format!("/v1/boundaries/{}/dropped?", boundary_ids(&server, "s")[0]);
    assert_eq!(paged(&server, &path, 400, "id"), json!(records));
}

#[test]
fn a_record_is_traced_to_each_time_that_it_was_forgotten() {
    let server = Server::start();
    server.tell(AGENT, "first", [forget("a/b c", None), forget("other", None)]);
    server.tell(AGENT, "second", [forget("a/b c", None), json!({"type": "compaction"})]);

    let path = "/v1/forgets?record=a%2Fb%20c&";
    assert_eq!(paged(&server, path, 1, "session"), json!(["second", "first"]));
    let owner = &boundary_ids(&server, "second")[0];
    assert_eq!(paged(&server, path, 10, "boundary"), json!([owner, null]));
    assert_eq!(paged(&server, &format!("{path}session=first&"), 10, "reason"), json!(["stale"]));
    assert_eq!(paged(&server, "/v1/forgets?record=kept&", 10, "session"), json!([]));
    assert_eq!(server.get("/v1/forgets").status, 400);
}

#[test]
fn a_record_that_stayed_is_not_listed_as_forgotten() {
    let server = Server::start();
    let fates = |session: &str, before: Value, mut after: Value| {
        let cut = json!({"type": "compaction", "id": "c", "records_before": 3, "records_after": 1});
        let events = [before, forget("a", Some("c")), forget("b", Some("c")), cut];
        after["receipt"] = server.tell(AGENT, session, events)["receipts"]["c"].clone();
        server.tell(AGENT, session, [after]);
        let path = |record| format!("/v1/forgets?record={record}&session={session}&");
        json!(["a", "b"].map(|record| paged(&server, &path(record), 10, "fate")))
    };
    let count = |records: u64| json!({"type": "memory", "records": records});
    let ids = |ids: &[&str]| json!({"type": "memory", "records": ids.len(), "ids": ids});

    assert_eq!(fates("all", count(3), count(1)), json!([["announced"], ["announced"]]));
    assert_eq!(fates("half", count(3), count(2)), json!([["doubtful"], ["doubtful"]]));
    assert_eq!(fates("none", count(3), count(3)), json!([[], []]));
    assert_eq!(fates("wrong", ids(&["a", "b", "c"]), ids(&["b"])), json!([["gone"], []]));
    let dropped = format!("/v1/boundaries/{}/dropped?", boundary_ids(&server, "wrong")[0]);
    assert_eq!(paged(&server, &dropped, 10, "id"), json!(["a"]));
}

#[test]
fn a_later_request_shows_that_a_pin_went_with_its_record() {
    let server = Server::start();
    let ids = |ids: &[&str]| json!({"type": "memory", "records": ids.len(), "ids": ids});
    let pin = json!({"type": "pin", "key": "k", "text": "She is vegan.", "record": "b"});
    let cut = json!({"type": "compaction", "id": "c", "records_before": 2, "records_after": 1});
    let status = || server.session(AGENT, "s")["boundaries"][0]["pins"][0]["status"].clone();
    server.tell(AGENT, "s", [pin, ids(&["a", "b"]), forget("a", Some("c")), cut]);
    assert_eq!(status(), "kept");

    server.tell(AGENT, "s", [ids(&["a"])]);
    assert_eq!(status(), "lost");
    // These amend the boundary once more, and then leave it behind.
    server.tell(AGENT, "s", [forget("b", Some("c"))]);
    server.tell(AGENT, "s", [json!({"type": "compaction"})]);
    assert_eq!(status(), "lost");
    succeeds(&mut server.command(&["check"]));
}
