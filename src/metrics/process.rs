//! The work of this process, whichever agent it is for.

use prometheus::{Histogram, HistogramVec, IntCounter, IntCounterVec, Registry, Result};

use super::series::Series;
use crate::config::Config;

const SECONDS: [f64; 10] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0];

pub struct ProcessMetrics {
    pub duplicates: IntCounter,
    pub commit_seconds: Histogram,
    pub otlp_records: IntCounterVec,
    pub requests: IntCounterVec,
    pub request_seconds: HistogramVec,
}

impl ProcessMetrics {
    pub fn new(config: &Config, registry: &Registry) -> Result<Self> {
        let series = Series { registry, agent: None };
        series
            .gauges("build_info", "Always 1. `url` is where the pages are.", &["version", "url"])?
            .with_label_values(&[env!("CARGO_PKG_VERSION"), config.base_url().as_str()])
            .set(1.0);
        let metrics = Self {
            duplicates: series
                .counter("duplicate_events_total", "Events whose id was already stored.")?,
            commit_seconds: series.histogram(
                "commit_duration_seconds",
                "How long a group commit of the log took.",
                &SECONDS,
            )?,
            otlp_records: series.counters(
                "otlp_records_total",
                "OpenTelemetry spans and log records, by what became of them.",
                &["signal", "outcome"],
            )?,
            requests: series.counters(
                "http_requests_total",
                "Requests answered.",
                &["route", "status"],
            )?,
            request_seconds: series.histograms(
                "http_request_duration_seconds",
                "How long a request took to answer.",
                "route",
                &SECONDS,
            )?,
        };
        // The first refusal must show as an increase, so these start at zero.
        for status in ["200", "400", "413", "422", "429", "503"] {
            metrics.requests.with_label_values(&["/v1/events", status]);
        }
        for signal in ["traces", "logs"] {
            for outcome in ["mapped", "ignored", "rejected"] {
                metrics.otlp_records.with_label_values(&[signal, outcome]);
            }
        }
        Ok(metrics)
    }
}
