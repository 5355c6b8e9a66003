//! Declares a metric in one line.

use prometheus::core::Collector;
use prometheus::{
    Counter, GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts,
    Registry, Result,
};

/// Adds metrics to a registry, under the product's prefix.
pub struct Series<'a> {
    pub registry: &'a Registry,
    /// The `agent` label of all of them, if they have a fixed one.
    pub agent: Option<&'a str>,
}

impl Series<'_> {
    pub fn counter(&self, name: &str, help: &str) -> Result<IntCounter> {
        self.register(IntCounter::with_opts(self.options(name, help))?)
    }

    pub fn amount(&self, name: &str, help: &str) -> Result<Counter> {
        self.register(Counter::with_opts(self.options(name, help))?)
    }

    pub fn counters(&self, name: &str, help: &str, labels: &[&str]) -> Result<IntCounterVec> {
        self.register(IntCounterVec::new(self.options(name, help), labels)?)
    }

    /// Each of `values` starts at zero, since `increase` misses the first step of a new series.
    pub fn counters_by<T: Copy + Into<&'static str>>(
        &self,
        name: &str,
        help: &str,
        label: &str,
        values: &[T],
    ) -> Result<IntCounterVec> {
        let counters = self.counters(name, help, &[label])?;
        for &value in values {
            counters.get_metric_with_label_values(&[value.into()])?;
        }
        Ok(counters)
    }

    pub fn histogram(&self, name: &str, help: &str, buckets: &[f64]) -> Result<Histogram> {
        let options = HistogramOpts::from(self.options(name, help)).buckets(buckets.to_vec());
        self.register(Histogram::with_opts(options)?)
    }

    pub fn histograms(
        &self,
        name: &str,
        help: &str,
        label: &str,
        buckets: &[f64],
    ) -> Result<HistogramVec> {
        let options = HistogramOpts::from(self.options(name, help)).buckets(buckets.to_vec());
        self.register(HistogramVec::new(options, &[label])?)
    }

    pub fn gauges(&self, name: &str, help: &str, labels: &[&str]) -> Result<GaugeVec> {
        self.register(GaugeVec::new(self.options(name, help), labels)?)
    }

    pub fn gauge(&self, name: &str, help: &str, value: f64) -> Result<()> {
        self.gauges(name, help, &[])?.with_label_values::<&str>(&[]).set(value);
        Ok(())
    }

    fn options(&self, name: &str, help: &str) -> Opts {
        let options = Opts::new(name, help).namespace("seamwatch");
        match self.agent {
            Some(agent) => options.const_label("agent", agent),
            None => options,
        }
    }

    fn register<M: Collector + Clone + 'static>(&self, metric: M) -> Result<M> {
        self.registry.register(Box::new(metric.clone())).map(|()| metric)
    }
}
