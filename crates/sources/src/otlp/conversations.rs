//! Decides which session a record belongs to.

use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};

use lru::LruCache;
use seamwatch_model::event::SessionKey;
use seamwatch_model::limits::NAME_BYTES;

use super::record::{Record, Records, TraceId};
use crate::events::Scalar;

const SESSION: &[&str] = &["gen_ai.conversation.id", "session.id"];
const AGENT: &[&str] = &["gen_ai.agent.name"];
/// What OpenTelemetry's SDKs call a service that has no name.
const UNNAMED_AGENT: &str = "unknown_service";
const TRACES_KEPT: NonZeroUsize = NonZeroUsize::new(10_000).expect("not zero");

/// The session that each recent trace was last seen in.
///
/// Tool spans often name no conversation, and are exported apart from the model call that does.
/// A record that names its agent and its conversation never depends on this.
pub struct Conversations(Mutex<LruCache<TraceId, SessionKey>>);

impl Default for Conversations {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(TRACES_KEPT)))
    }
}

impl Conversations {
    pub(super) fn place(&self, record: &Record, records: &Records) -> Result<SessionKey, String> {
        let mut recent = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let seen = record.trace.and_then(|trace| recent.get(&trace));
        let trace_name = record.trace.map(|trace| format!("{trace:032x}"));

        // A run that had to begin under its trace's id stays there when its parent span comes.
        let began_unnamed = seen.is_some_and(|key| Some(&key.session) == trace_name.as_ref());
        let ancestors = records.ancestors(record).filter(|_| !began_unnamed);
        let source = [record].into_iter().chain(ancestors).find(|it| find(it, SESSION).is_some());
        let session = name(source.unwrap_or(record), SESSION)?
            .or_else(|| seen.map(|key| key.session.clone()))
            .or(trace_name)
            .ok_or(
                "it has no `gen_ai.conversation.id`, `session.id` or trace id to name a session",
            )?;

        let agent = name(record, AGENT)?
            .or_else(|| seen.filter(|key| key.session == session).map(|key| key.agent.clone()))
            .or(name(source.unwrap_or(record), AGENT)?);
        let agent = match agent {
            Some(agent) => agent,
            None => name(record, &["service.name"])?.unwrap_or_else(|| UNNAMED_AGENT.to_owned()),
        };
        let key = SessionKey { agent, session };
        if let Some(trace) = record.trace {
            recent.put(trace, key.clone());
        }
        Ok(key)
    }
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
