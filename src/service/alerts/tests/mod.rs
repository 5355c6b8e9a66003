//! Timelines: events go in at set times, and everything that a receiver gets is compared.

mod delivery;
mod incidents;
mod life;
mod removal;
mod storms;
mod triage;

use std::fs;
use std::time::Duration;

use itertools::Itertools;
use seamwatch_model::alert::{
    Alert, Delivery, DeliveryChoice, DeliveryState, Requeued, Triage, TriageOne,
};
use seamwatch_model::query::{Agents, Listing, PageSize};
use seamwatch_model::time::Timestamp;
use seamwatch_sources::events::parse_batch;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::courier::Courier;
use super::{Requeue, sweeps};
use crate::config::Config;
use crate::notify::mock::{Mock, Request};
use crate::service::ingest::IngestOptions;
use crate::service::{Clock, Service, Workers};
use crate::store::Store;

const WEBHOOK: &str = r#"receivers = [{ name = "ops", kind = "webhook", url = "URL" }]"#;
const PAGERDUTY: &str =
    r#"receivers = [{ name = "ops", kind = "pagerduty", url = "URL", routing_key.file = 'KEY' }]"#;
const ALERTMANAGER: &str = r#"receivers = [{ name = "ops", kind = "alertmanager", url = "URL" }]"#;
const ANYONE: &Agents = &Agents::All;

struct Timeline {
    service: Service,
    mock: Mock,
    start: Timestamp,
    couriers: Vec<Courier>,
    /// Each request, with the second at which it was made.
    received: Vec<(u64, Request)>,
    _workers: Workers,
    _folder: TempDir,
}

impl Timeline {
    /// In `config`, `URL` stands for the mock receiver and `KEY` for a file with a secret.
    async fn start(config: &str) -> Self {
        crate::notify::install_tls();
        let (mock, (store, folder)) = (Mock::start(), Store::temporary().await);
        let key = folder.path().join("key");
        fs::write(&key, "\u{feff}routing-key\r\n").unwrap();
        let config = config.replace("URL", &mock.url).replace("KEY", key.to_str().unwrap());
        let start = "2026-03-27T09:00:00Z".parse().unwrap();
        let service = Service::new(
            Config::parse(&format!("judge = 'off'\n{config}")).unwrap(),
            store,
            Clock::manual(start),
        );
        let service = service.unwrap();
        let receivers = service.config.all_receivers().into_iter();
        Self {
            couriers: receivers.map(|receiver| Courier::new(service.clone(), receiver)).collect(),
            received: Vec::new(),
            _workers: Workers::start_scoring(&service),
            _folder: folder,
            service,
            mock,
            start,
        }
    }

    /// Runs to `second`, and then scores events of one session of the agent `bot`.
    async fn at(&mut self, second: u64, session: &str, events: impl IntoIterator<Item = Value>) {
        self.run_until(second).await;
        self.send(events.into_iter().map(|event| of(session, event)).collect(), true).await;
    }

    async fn send(&self, events: Value, notify: bool) {
        let batch = parse_batch(events.to_string().as_bytes()).unwrap();
        self.service.ingest(batch, IngestOptions { wait: true, notify }).await.unwrap();
    }

    /// Stops at each moment at which a delivery falls due, and does that moment's work.
    async fn run_until(&mut self, second: u64) {
        let end = self.start + Duration::from_secs(second);
        loop {
            self.work().await;
            let now = self.service.clock.now();
            if now >= end {
                return;
            }
            let due = self.deliveries().await.into_iter().filter_map(|delivery| delivery.due_at);
            self.service.clock.set(due.filter(|&due| due > now).fold(end, Ord::min));
        }
    }

    async fn work(&mut self) {
        sweeps::expire_idle(self.service.clone()).await.unwrap();
        sweeps::release_silenced(self.service.clone()).await.unwrap();
        self.service.prune().await.unwrap();
        for courier in &mut self.couriers {
            while courier.step().await.unwrap() {}
        }
        let second = self.service.clock.now().since(self.start).as_secs();
        let new = self.mock.requests().into_iter().skip(self.received.len());
        self.received.extend(new.map(|request| (second, request)));
    }

    /// Runs to `second`, and gives a line for each request: its time and these parts of its body.
    async fn lines(&mut self, second: u64, pointers: &[&str]) -> Vec<String> {
        self.run_until(second).await;
        let line = |(second, request): &(u64, Request)| {
            let parts = pointers.iter().filter_map(|pointer| request.body.pointer(pointer));
            let parts = parts.filter(|part| !part.is_null()).join(" ");
            format!("{second}s {}", parts.replace('"', ""))
        };
        self.received.iter().map(line).collect()
    }

    async fn webhooks(&mut self, second: u64) -> Vec<String> {
        self.lines(second, &["/type", "/data/session", "/data/resolution"]).await
    }

    /// A line for each PagerDuty event, with its incident's number in the order of their opening.
    async fn incidents(&mut self, second: u64) -> Vec<String> {
        let lines = self.lines(second, &["/event_action"]).await;
        let keys = self.received.iter().map(|(_, request)| request.body["dedup_key"].as_str());
        let known = keys.clone().unique().collect_vec();
        let numbers = keys.map(|key| known.iter().position(|&it| it == key).unwrap() + 1);
        lines.iter().zip(numbers).map(|(line, number)| format!("{line} #{number}")).collect()
    }

    /// Runs to `second`, and then does something to the one alert of a session.
    async fn triage(&mut self, second: u64, session: &str, action: Triage) -> Alert {
        self.run_until(second).await;
        let id = self.alert_of(session).await.id;
        self.service.triage_alert(&id, ANYONE, action, TriageOne::default()).await.unwrap()
    }

    async fn silence(&self, request: Value) -> String {
        let request = serde_json::from_value(request).unwrap();
        self.service.start_silence(ANYONE, request).await.unwrap().id
    }

    async fn requeue(&self, how: Requeue) -> Requeued {
        self.service.requeue(how, ANYONE, &DeliveryChoice::default()).await.unwrap()
    }

    /// The seconds of the timeline go on as they were.
    fn set_clock_back(&mut self, by: Duration) {
        self.start = self.start - by;
        self.service.clock.set(self.service.clock.now() - by);
    }

    async fn alert_of(&self, session: &str) -> Alert {
        let own =
            self.alerts().await.into_iter().filter(|it| it.session.as_deref() == Some(session));
        own.exactly_one().unwrap()
    }

    async fn states(&self) -> Vec<DeliveryState> {
        self.deliveries().await.iter().map(|delivery| delivery.state).collect()
    }

    async fn alerts(&self) -> Vec<Alert> {
        self.service.list_alerts(&everything(), &Default::default()).await.unwrap().items
    }

    /// Oldest first.
    async fn deliveries(&self) -> Vec<Delivery> {
        let (store, filter) = (&self.service.store, Default::default());
        let page = store.list_deliveries(&everything(), &filter).await.unwrap();
        page.items.into_iter().rev().collect()
    }
}

fn everything() -> Listing {
    Listing { limit: PageSize::MAX, ..Listing::default() }
}

fn of(session: &str, mut event: Value) -> Value {
    (event["agent"], event["session"]) = (json!("bot"), json!(session));
    event
}

fn in_sessions(numbers: std::ops::Range<u32>, events: &[Value]) -> Value {
    let session = |number| events.iter().map(move |event| of(&format!("s{number}"), event.clone()));
    numbers.flat_map(session).collect()
}

/// A compaction that drops two records and traces neither, which is critical.
fn untraced_loss() -> Value {
    json!({"type": "compaction", "id": "c1", "records_before": 5, "records_after": 3})
}

/// Accounts for one of the records of [`untraced_loss`].
fn forget(record: &str) -> Value {
    json!({"type": "forget", "record": record, "compaction": "c1"})
}

fn repair() -> [Value; 2] {
    [forget("a"), forget("b")]
}

fn pin() -> Value {
    json!({"type": "pin", "key": "ttl", "text": "Invite links expire after 7 days."})
}

fn rule() -> Value {
    json!({"type": "pin", "key": "force", "forbid": "push --force"})
}

/// Loses [`pin`], which is a warning.
fn forgetful_summary() -> Value {
    json!({"type": "compaction", "summary_text": "The invoice export is written and its tests pass."})
}

/// Breaks [`rule`], which is critical.
fn forced_push() -> Value {
    json!({"type": "turn", "tools": [{"name": "git", "target": "push --force"}]})
}
