//! The records of one request, and how they lie to each other.

use std::collections::HashMap;
use std::iter;
use std::rc::Rc;

use itertools::Itertools;
use opentelemetry_proto::tonic::common::v1::KeyValue;
use opentelemetry_proto::tonic::logs::v1::LogRecord;
use opentelemetry_proto::tonic::trace::v1::Span;

use super::attributes::Attributes;
use super::record::{Record, SpanId, TraceId};

/// Ends the search through parents that form a cycle.
const GENERATIONS: usize = 64;

pub struct Records {
    all: Vec<Record>,
    spans: HashMap<(TraceId, SpanId), usize>,
}

impl Records {
    /// Each batch has its resource's attributes.
    pub fn of_spans(batches: impl Iterator<Item = (Vec<KeyValue>, Vec<Span>)>) -> Self {
        let mut all = Vec::new();
        for (resource, spans) in batches {
            let resource = Rc::new(Attributes::of(resource));
            all.extend(spans.into_iter().flat_map(|span| Record::of_span(span, &resource)));
        }
        Self::of(all)
    }

    pub fn of_logs(batches: impl Iterator<Item = (Vec<KeyValue>, Vec<LogRecord>)>) -> Self {
        let mut all = Vec::new();
        for (resource, logs) in batches {
            let resource = Rc::new(Attributes::of(resource));
            all.extend(logs.into_iter().map(|log| Record::of_log(log, &resource)));
        }
        Self::of(all)
    }

    fn of(mut all: Vec<Record>) -> Self {
        all.iter_mut().enumerate().for_each(|(index, record)| record.index = index);
        let spans = all.iter().filter(|record| record.is_span);
        let spans = spans.filter_map(|span| Some((span.trace.zip(span.span)?, span.index)));
        Self { spans: spans.collect(), all }
    }

    /// The record that was sent `offset` places after `record`.
    pub fn beside(&self, record: &Record, offset: isize) -> Option<&Record> {
        self.all.get(record.index.checked_add_signed(offset)?)
    }

    /// By time. Exporters send spans as they end, and events in order are the cheapest to score.
    pub fn in_order(&self) -> impl Iterator<Item = &Record> {
        self.all.iter().sorted_by_cached_key(|record| record.nanos())
    }

    /// The spans around `record`, innermost first, as far as the request holds them.
    pub fn ancestors<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = &'a Record> {
        let parent =
            |child: &Record| Some(&self.all[*self.spans.get(&child.trace.zip(child.parent)?)?]);
        iter::successors(parent(record), move |child| parent(child)).take(GENERATIONS)
    }
}
