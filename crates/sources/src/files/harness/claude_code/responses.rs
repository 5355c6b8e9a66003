//! Gathers the lines of each response, which other records may come between.

use std::collections::{BTreeSet, VecDeque};

use seamwatch_model::event::Usage;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::files::harness::fields::{list, string, texts, tokens};
use crate::files::harness::recorder::{LATE_RESPONSES, Recorder};
use crate::files::identity::IdHash;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Responses {
    /// Oldest first. The last is the recorder's open response, if that is no remainder.
    recent: VecDeque<Response>,
    /// The open response is only the rest of one that a pause let go. It has been counted, so it
    /// waits to join the next.
    is_remainder: bool,
}

#[derive(Debug, Serialize, Deserialize)]
struct Response {
    event_id: String,
    origin: Origin,
}

/// Some gateways give every response the same message id, so that alone proves little.
#[derive(Debug, Serialize, Deserialize)]
struct Origin {
    message: Option<IdHash>,
    request: Option<IdHash>,
    prompt_tokens: u64,
}

impl Origin {
    fn of(line: &Value) -> Self {
        let request = string(&line["requestId"]).or(string(&line["requestRef"]));
        Self {
            message: string(&line["message"]["id"]).map(IdHash::of),
            request: request.map(IdHash::of),
            prompt_tokens: usage(&line["message"]["usage"]).prompt(),
        }
    }

    fn may_be(&self, other: &Self) -> bool {
        let tokens = [self.prompt_tokens, other.prompt_tokens];
        let is_same_request = match (self.request, other.request) {
            (Some(own), Some(other)) => own == other,
            _ => tokens[0] == tokens[1] || tokens.contains(&0),
        };
        self.has_id_of(other) && is_same_request
    }

    fn has_id_of(&self, other: &Self) -> bool {
        self.message.is_some() && self.message == other.message
    }
}

impl Responses {
    pub fn read(
        &mut self,
        id: &str,
        line: &Value,
        recorder: &mut Recorder,
        seen: &mut BTreeSet<IdHash>,
    ) {
        let (message, origin) = (&line["message"], Origin::of(line));
        let model = string(&message["model"]);
        self.is_remainder &= recorder.response().is_some();
        if self.continues_open(&origin, recorder) {
            return add_billed(message, recorder);
        }

        let is_earlier = |it: &&Response| it.origin.may_be(&origin);
        let earlier = self.recent.iter().rfind(is_earlier).map(|it| &it.event_id);
        if let Some(earlier) = earlier.filter(|earlier| recorder.has_closed(earlier)) {
            if !recorder.reopen(earlier, |recorder| add_billed(message, recorder)) {
                if recorder.response().is_none() {
                    recorder.begin_response(id, model);
                    self.is_remainder = true;
                }
                add(message, recorder);
            }
            return;
        }

        // A sub-agent's response has one message id in its own file and in its parent's.
        let unused = string(&message["id"]).filter(|id| seen.insert(IdHash::of(id)));
        let event_id = unused.unwrap_or(id).to_owned();
        match std::mem::take(&mut self.is_remainder) {
            true => recorder.carry_over(&event_id, model),
            false => recorder.begin_response(&event_id, model),
        }
        add_billed(message, recorder);
        if self.recent.len() > LATE_RESPONSES {
            self.recent.pop_front();
        }
        self.recent.push_back(Response { event_id, origin });
    }

    /// Until its calls are answered no other request is made, and its id is proof enough.
    fn continues_open(&self, origin: &Origin, recorder: &mut Recorder) -> bool {
        let awaits_results = recorder.awaits_results();
        let open = recorder.response().filter(|_| !self.is_remainder);
        open.zip(self.recent.back()).is_some_and(|(turn, latest)| {
            let is_answered = !turn.tools.is_empty() && !awaits_results;
            latest.origin.has_id_of(origin) && (!is_answered || latest.origin.may_be(origin))
        })
    }

    /// Only a request's id can show that a response goes on past a prompt or a compaction.
    pub fn note_break(&mut self, recorder: &mut Recorder) {
        self.recent.retain(|response| response.origin.request.is_some());
        // A remainder's words are not worth a turn too many, but its calls are.
        let has_no_calls = recorder.response().is_some_and(|turn| turn.tools.is_empty());
        if std::mem::take(&mut self.is_remainder) && has_no_calls {
            recorder.abandon();
        }
    }

    pub fn has_remainder(&self) -> bool {
        self.is_remainder
    }
}

fn add(message: &Value, recorder: &mut Recorder) {
    let content = &message["content"];
    texts(content).for_each(|text| recorder.say(text));
    for block in list(content).iter().filter(|block| block["type"] == "tool_use") {
        let name = string(&block["name"]).unwrap_or("");
        recorder.call(string(&block["id"]), name, &block["input"]);
    }
}

fn add_billed(message: &Value, recorder: &mut Recorder) {
    add(message, recorder);
    recorder.bill(usage(&message["usage"]));
}

fn usage(usage: &Value) -> Usage {
    // Where the API made several model calls for one response, its totals add their prompts up.
    let calls = list(&usage["iterations"]).iter();
    let last = calls.rev().find(|call| call["type"] == "message").unwrap_or(usage);
    Usage {
        input_tokens: tokens(&last["input_tokens"]),
        cache_read_tokens: tokens(&last["cache_read_input_tokens"]),
        cache_write_tokens: tokens(&last["cache_creation_input_tokens"]),
        cache_write_1h_tokens: tokens(&last["cache_creation"]["ephemeral_1h_input_tokens"]),
        output_tokens: tokens(&usage["output_tokens"]),
    }
}
