//! A sender that writes down what was acknowledged, to hold the store to it afterwards.

use std::collections::BTreeMap;

use reqwest::Method;
use reqwest::blocking::RequestBuilder;
use serde_json::{Value, json};

use crate::harness::events::{drifting, lines, work};
use crate::harness::{Server, succeeds, wait_for};

const REQUESTS_A_SESSION: usize = 3;

/// Sends session after session, each of which drifts once. A request that gets no
/// acknowledgement is the next to be sent again.
pub struct Ledger {
    agent: String,
    acknowledged: usize,
}

impl Ledger {
    pub fn new(agent: impl Into<String>) -> Self {
        Self { agent: agent.into(), acknowledged: 0 }
    }

    /// The session and the events of a request.
    fn request(number: usize) -> (String, Vec<Value>) {
        let (session, part) = (number / REQUESTS_A_SESSION, number % REQUESTS_A_SESSION);
        let mut events = [work(4), drifting()].concat();
        for (position, event) in events.iter_mut().enumerate() {
            event["id"] = json!(format!("e{position}"));
        }
        let size = events.len() / REQUESTS_A_SESSION;
        (format!("s{session}"), events[part * size..][..size].to_vec())
    }

    pub fn next_request(&self, server: &Server) -> RequestBuilder {
        let (session, events) = Self::request(self.acknowledged);
        server.request(Method::POST, "/v1/events").body(lines(&self.agent, &session, events))
    }

    /// Sends the next request, and says whether it was acknowledged.
    pub fn send(&mut self, server: &Server) -> bool {
        let acknowledged =
            self.next_request(server).send().is_ok_and(|reply| reply.status() == 200);
        self.acknowledged += usize::from(acknowledged);
        acknowledged
    }

    /// Sends until a session is complete, and at least once, since the last request may have
    /// been stored with its acknowledgement lost.
    pub fn finish(&mut self, server: &Server) {
        assert!(self.send(server));
        while !self.acknowledged.is_multiple_of(REQUESTS_A_SESSION) {
            assert!(self.send(server));
        }
    }

    pub fn sessions(&self) -> usize {
        self.acknowledged / REQUESTS_A_SESSION
    }

    /// Every acknowledged event is stored once and in order, and each session has its one alert.
    pub fn assert_kept_by(&self, server: &Server) {
        let mut expected = BTreeMap::<_, Vec<_>>::new();
        for (session, events) in (0..self.acknowledged).map(Self::request) {
            expected
                .entry(session)
                .or_default()
                .extend(events.iter().map(|event| event["id"].clone()));
        }
        let mut stored = BTreeMap::<_, Vec<_>>::new();
        for line in succeeds(&mut server.command(&["export", "--agent", &self.agent])).lines() {
            let event: Value = serde_json::from_str(line).unwrap();
            stored
                .entry(event["session"].as_str().unwrap().to_owned())
                .or_default()
                .push(event["id"].clone());
        }
        assert_eq!(stored, expected);

        for session in expected.keys() {
            let alerts = format!("/v1/alerts?agent={}&session={session}", self.agent);
            // Nothing here asks for the session to be scored: the server must find it by itself.
            let count = wait_for("an alert", || {
                Some(server.get(&alerts).ok()["items"].as_array()?.len()).filter(|&count| count > 0)
            });
            assert_eq!(count, 1, "alerts of {}/{session}", self.agent);
        }
    }
}
