//! What is known to be left in context after a boundary.

use std::cell::OnceCell;

use seamwatch_model::event::{Compaction, Payload, Trigger};
use seamwatch_model::restored;
use seamwatch_model::settings::Prose;

use super::failure::summary_failed;
use super::invention::quotations;
use crate::step::Step;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Summary<'a> {
    Written(&'a str),
    Failed(&'a str),
    /// There may be one, and it cannot be read.
    Opaque,
    /// Messages were evicted with no summary, so the retained text is all that is left.
    Omitted,
    /// Only tool results were cleared, and the conversation is still there.
    Needless,
}

impl<'a> Summary<'a> {
    pub fn text(self) -> Option<&'a str> {
        match self {
            Self::Written(text) | Self::Failed(text) => Some(text),
            Self::Opaque | Self::Omitted | Self::Needless => None,
        }
    }
}

pub struct Remains<'a> {
    pub summary: Summary<'a>,
    /// What the repair of a draft put after the summary, which may be nothing.
    pub restored: &'a str,
    pub retained: Option<&'a str>,
    /// Instructions, which keep what they say but are no part of the conversation.
    pub reloaded: Option<&'a str>,
    pub trigger: Option<Trigger>,
    pub tokens_before: Option<u64>,
    pub tokens_after: Option<u64>,
    pub messages_before: Option<u64>,
    /// How many messages are left, the summary included.
    pub messages_after: Option<u64>,
    is_readable: bool,
    quotations: OnceCell<Vec<String>>,
}

impl<'a> Remains<'a> {
    /// What the boundary that `step` opens leaves behind.
    pub fn after(step: &Step<'a>) -> Self {
        match &step.entry.payload {
            Payload::Compaction(compaction) => Self::of(compaction, step.settings.prose),
            _ => Self {
                summary: Summary::Opaque,
                restored: "",
                retained: None,
                reloaded: None,
                trigger: None,
                tokens_before: None,
                tokens_after: None,
                messages_before: None,
                messages_after: None,
                is_readable: step.settings.prose == Prose::Keep,
                quotations: OnceCell::new(),
            },
        }
    }

    pub fn of(compaction: &'a Compaction, prose: Prose) -> Self {
        let is_readable = prose == Prose::Keep;
        let (written, restored) = compaction.summary_text.as_deref().map(restored::split).unzip();
        let restored = restored.filter(|_| is_readable).unwrap_or_default();
        let trigger = compaction.known_trigger();
        let retained = compaction.retained_text.as_deref().filter(|_| is_readable);
        let summary = match (written, trigger) {
            (Some(text), _) if summary_failed(text) => Summary::Failed(text),
            _ if !is_readable => Summary::Opaque,
            (Some(text), _) => Summary::Written(text),
            (None, Some(Trigger::Microcompaction)) => Summary::Needless,
            (None, Some(Trigger::Eviction)) if retained.is_some() => Summary::Omitted,
            (None, _) => Summary::Opaque,
        };
        let messages_after = compaction.post_compaction_message_count.or_else(|| {
            compaction.pre_compaction_message_count?.checked_sub(compaction.dropped_message_count?)
        });
        let reloaded = compaction.reloaded_text.as_deref().filter(|_| is_readable);
        Self {
            summary,
            restored,
            retained,
            reloaded,
            trigger,
            tokens_before: compaction.pre_compaction_token_count,
            tokens_after: compaction.post_compaction_token_count,
            messages_before: compaction.pre_compaction_message_count,
            messages_after,
            is_readable,
            quotations: OnceCell::new(),
        }
    }

    /// Whether [`Self::texts`] is all that is left, so that what it lacks is gone.
    pub fn is_whole(&self) -> bool {
        self.is_readable && !matches!(self.summary, Summary::Opaque | Summary::Needless)
    }

    pub fn texts(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.summary.text().into_iter().chain(self.beside_the_summary())
    }

    pub fn beside_the_summary(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        Some(self.restored).filter(|text| !text.is_empty()).into_iter().chain(self.retained)
    }

    /// What the summary quotes the user as saying. Several checks ask, and it is a long search.
    pub fn quotations(&self) -> &[String] {
        let found = || self.summary.text().into_iter().flat_map(quotations);
        self.quotations.get_or_init(|| found().map(str::to_owned).collect())
    }
}
