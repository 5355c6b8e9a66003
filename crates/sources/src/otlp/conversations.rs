//! Decides which session a record belongs to.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::{Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use seamwatch_model::event::{EventType, SessionKey};
use seamwatch_model::limits::NAME_BYTES;

use super::record::{Kind, Record, TraceId};
use super::records::Records;
use super::{Signal, harnesses};
use crate::events::Scalar;

const SESSION: &[&str] = &["gen_ai.conversation.id", "session.id", "conversation.id"];
const AGENT: &[&str] = &["gen_ai.agent.name"];
/// What OpenTelemetry's SDKs call a service that has no name.
const UNNAMED_AGENT: &str = "unknown_service";
const KEPT: NonZeroUsize = NonZeroUsize::new(10_000).expect("not zero");
const AGENTS_A_TRACE: usize = 16;

/// For each session that may be filed under a trace's id, the session that it turns out to be part of.
pub type Refilings = HashMap<SessionKey, SessionKey>;

/// What recent requests have shown.
pub struct Conversations {
    /// Tool spans often name no conversation, and are exported apart from the model call that does.
    traces: Mutex<LruCache<TraceId, Trace>>,
    /// The agent that the latest model call named, if any, by service and conversation.
    callers: Mutex<LruCache<SessionKey, Option<String>>>,
    /// The signal by which each session first sent each type of event.
    signals: Mutex<LruCache<(SessionKey, EventType), Signal>>,
}

#[derive(Default)]
struct Trace {
    /// The session that it was last seen in, once it has a name.
    session: Option<SessionKey>,
    /// The agents whose records were filed under its id until then, the latest last.
    unnamed: Vec<String>,
}

impl Default for Conversations {
    fn default() -> Self {
        Self {
            traces: Mutex::new(LruCache::new(KEPT)),
            callers: Mutex::new(LruCache::new(KEPT)),
            signals: Mutex::new(LruCache::new(KEPT)),
        }
    }
}

impl Conversations {
    pub(super) fn place(&self, record: &Record, records: &Records) -> Result<SessionKey, String> {
        let mut traces = lock(&self.traces);
        let mut untraced = Trace::default();
        let trace = match record.trace {
            Some(id) => traces.get_or_insert_mut(id, Trace::default),
            None => &mut untraced,
        };
        let mut lineage = [record].into_iter().chain(records.ancestors(record));
        let source = lineage.find(|it| find(it, SESSION).is_some()).unwrap_or(record);
        let own_agent = name(record, AGENT)?;

        let seen = trace.session.as_ref();
        let Some(session) = name(source, SESSION)?.or(seen.map(|key| key.session.clone())) else {
            let id = record.trace.ok_or(
                "it has no `gen_ai.conversation.id`, `session.id` or trace id to name a session",
            )?;
            let agent =
                own_agent.or(trace.unnamed.last().cloned()).map_or_else(|| service(record), Ok)?;
            trace.unnamed.retain(|known| *known != agent);
            trace.unnamed.truncate(AGENTS_A_TRACE - 1);
            trace.unnamed.push(agent.clone());
            return Ok(SessionKey::new(agent, trace_name(id)));
        };
        let named = own_agent
            .or(seen.filter(|key| key.session == session).map(|key| key.agent.clone()))
            .or(name(source, AGENT)?);
        let agent = self.agent(record, named, SessionKey::new(service(record)?, &session));
        Ok(trace.session.insert(SessionKey { agent, session }).clone())
    }

    /// Instrumentations name the agent on some spans and not on others. So that this splits no
    /// session, the rest go with the model calls where only one side is named.
    fn agent(&self, record: &Record, named: Option<String>, conversation: SessionKey) -> String {
        let mut callers = lock(&self.callers);
        let service = conversation.agent.clone();
        let agent = if record.kind() == Some(Kind::Model) {
            let is_unnamed = find(record, AGENT).is_none() && named.as_ref() == Some(&service);
            callers.put(conversation, named.clone().filter(|_| !is_unnamed));
            named
        } else {
            match callers.get(&conversation) {
                Some(Some(caller)) => named.or_else(|| Some(caller.clone())),
                Some(None) => None,
                None => named,
            }
        };
        agent.unwrap_or(service)
    }

    /// Learns from every record that names its conversation, whether or not it gave an event. A
    /// parent span is exported after its children, which may have had only their trace to go by.
    pub(super) fn refilings(&self, records: &Records) -> Refilings {
        let mut traces = lock(&self.traces);
        let mut refilings = Refilings::new();
        for record in records.in_order() {
            let (Some(id), Ok(Some(session)), Ok(service)) =
                (record.trace, name(record, SESSION), service(record))
            else {
                continue;
            };
            let agent = name(record, AGENT).ok().flatten().unwrap_or_else(|| service.clone());
            let trace = traces.get_or_insert_mut(id, Trace::default);
            let named = trace.session.get_or_insert(SessionKey { agent, session });
            // The first two need no memory, and so outlast a restart.
            for agent in [&service, &named.agent].into_iter().chain(&trace.unnamed) {
                let new_agent = if *agent == service { &named.agent } else { agent };
                let to = SessionKey::new(new_agent, &named.session);
                refilings.insert(SessionKey::new(agent, trace_name(id)), to);
            }
        }
        refilings.retain(|from, to| from.session != to.session);
        refilings
    }

    /// For a sender that reports the same work as spans and as log records, with no id in common:
    /// whether this is the signal that counts.
    pub(super) fn admits(&self, key: &SessionKey, kind: EventType, signal: Signal) -> bool {
        *lock(&self.signals).get_or_insert((key.clone(), kind), || signal) == signal
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn trace_name(id: TraceId) -> String {
    format!("{id:032x}")
}

fn service(record: &Record) -> Result<String, String> {
    let service = name(record, &["service.name"])?.unwrap_or_else(|| UNNAMED_AGENT.to_owned());
    Ok(harnesses::agent_apart(record, &service).unwrap_or(service))
}

fn find<'a>(record: &'a Record, names: &[&str]) -> Option<Scalar<'a>> {
    record.attributes.get(names).or_else(|| record.resource.get(names))
}

/// Checked before it is copied, since every record of a request may share it.
fn name(record: &Record, names: &[&str]) -> Result<Option<String>, String> {
    match find(record, names) {
        None => Ok(None),
        Some(Scalar::Text(text)) if text.len() <= NAME_BYTES => Ok(Some(text.into_owned())),
        Some(number @ (Scalar::Integer(_) | Scalar::Float(_))) => Ok(Some(number.to_string())),
        Some(_) => Err(format!("`{}` must be a string of at most {NAME_BYTES} bytes", names[0])),
    }
}
