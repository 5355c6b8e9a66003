//! The counters of one agent.
//!
//! Each moves by the difference between a stored result and the one that replaces it, so scoring
//! the same events again counts nothing twice.

use prometheus::proto::MetricFamily;
use prometheus::{Counter, Histogram, HistogramVec, IntCounter, IntCounterVec, Registry, Result};
use seamwatch_analysis::Change;
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Scores, Verdict};
use seamwatch_model::event::EventType;
use seamwatch_model::finding::FindingKind;
use seamwatch_model::forgetting::Observation;
use seamwatch_model::judgement::{Doubt, Tier};
use seamwatch_model::rent::{BustCause, Rent};
use seamwatch_model::survival::{EntryKind, PinReport, PinStatus};
use strum::VariantArray;

use super::series::Series;

const SHARES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];
/// A pending pin is counted once it has its answer.
const DECIDED: [PinStatus; 4] =
    [PinStatus::Kept, PinStatus::Changed, PinStatus::Lost, PinStatus::Unknown];
const TIERS: [Tier; 3] = [Tier::Rules, Tier::LocalModel, Tier::Endpoint];
const SIGNALS: [&str; 3] = ["tools", "vocabulary", "topic"];

pub struct AgentCounters {
    registry: Registry,
    events: IntCounterVec,
    boundaries: IntCounter,
    verdicts: IntCounterVec,
    divergence: HistogramVec,
    findings: IntCounterVec,
    unobserved: IntCounter,
    pins: IntCounterVec,
    doubts: IntCounterVec,
    tiers: IntCounterVec,
    losses: IntCounterVec,
    detail_kept: Histogram,
    rent: RentCounters,
}

impl AgentCounters {
    pub fn new(agent: &str) -> Result<Self> {
        let registry = Registry::new();
        let series = Series { registry: &registry, agent: Some(agent) };
        let divergence = series.histograms(
            "divergence",
            "How far behaviour moved across a boundary, from 0 to 1, at its verdict.",
            "signal",
            &SHARES,
        )?;
        for signal in SIGNALS {
            divergence.with_label_values(&[signal]);
        }
        Ok(Self {
            events: series.counters_by(
                "events_total",
                "Events stored.",
                "type",
                EventType::VARIANTS,
            )?,
            boundaries: series
                .counter("boundaries_total", "Boundaries crossed, announced or inferred.")?,
            verdicts: series.counters_by(
                "verdicts_total",
                "Verdicts reached.",
                "verdict",
                &[Verdict::Stable, Verdict::Drifted, Verdict::InsufficientData],
            )?,
            divergence,
            findings: series.counters_by(
                "findings_total",
                "Findings raised.",
                "kind",
                FindingKind::VARIANTS,
            )?,
            unobserved: series.counter(
                "unobserved_windows_total",
                "Boundaries at which records vanished or stayed, or events were dropped.",
            )?,
            pins: series.counters_by(
                "pin_checks_total",
                "Pins checked at a boundary, by how they came through. Suggested pins aside.",
                "status",
                &DECIDED,
            )?,
            doubts: series.counters_by(
                "pins_unknown_total",
                "Pins that nobody could judge at a boundary, by the reason. Suggested pins aside.",
                "reason",
                Doubt::VARIANTS,
            )?,
            tiers: series.counters_by(
                "pins_decided_total",
                "Pins found kept, changed or lost, by who judged them. Suggested pins aside.",
                "tier",
                &TIERS,
            )?,
            losses: series.counters_by(
                "ledger_losses_total",
                "Boundaries whose summary lacks an entry of the ledger, by the entry's kind.",
                "kind",
                EntryKind::VARIANTS,
            )?,
            detail_kept: series.histogram(
                "detail_kept_ratio",
                "The share of the original turns' details that is still in context at a boundary.",
                &SHARES,
            )?,
            rent: RentCounters::new(&series)?,
            registry,
        })
    }

    pub fn events_stored(&self, kind: EventType, count: u64) {
        add(&self.events, kind, count);
    }

    pub fn has_events(&self) -> bool {
        let count = |kind: EventType| self.events.with_label_values(&[<&str>::from(kind)]).get();
        EventType::VARIANTS.iter().any(|&kind| count(kind) > 0)
    }

    pub fn count(&self, change: &Change) {
        match change {
            Change::BoundaryOpened { boundary, replaces } => {
                self.add_boundary(replaces.as_deref(), boundary);
            }
            Change::BoundaryAmended { before, after } => self.add_boundary(Some(before), after),
            Change::FindingRaised(finding) => add(&self.findings, finding.kind, 1),
            Change::RentPaid { before, after } => self.rent.add(before, after),
            Change::BoundariesWithdrawn { .. }
            | Change::SessionAmended(_)
            | Change::FindingRestated(_)
            | Change::FindingEnded(_)
            | Change::AdviceChanged => {}
        }
    }

    fn add_boundary(&self, before: Option<&Boundary>, after: &Boundary) {
        self.boundaries.inc_by(before.is_none().into());
        self.add_verdict(before, after);

        let is_unobserved = |it: &Boundary| it.audit.observation == Observation::Unobserved;
        self.unobserved.inc_by((is_unobserved(after) && !before.is_some_and(is_unobserved)).into());

        self.add_pins(before.map_or(&[], |before| &before.survival.pins), &after.survival.pins);
        for &kind in EntryKind::VARIANTS {
            let lacks = |it: &Boundary| it.survival.lacks.iter().any(|lack| lack.kind == kind);
            add(&self.losses, kind, (lacks(after) && !before.is_some_and(lacks)).into());
        }
        if let Some(kept) = after.survival.detail_kept
            && before.is_none_or(|before| before.survival.detail_kept.is_none())
        {
            self.detail_kept.observe(kept);
        }
    }

    pub fn gather(&self) -> Vec<MetricFamily> {
        self.registry.gather()
    }

    fn add_pins(&self, before: &[PinReport], after: &[PinReport]) {
        let rise = |fits: &dyn Fn(&PinReport) -> bool| {
            let count =
                |pins: &[PinReport]| pins.iter().filter(|it| !it.suggested && fits(it)).count();
            count(after).saturating_sub(count(before)) as u64
        };
        for status in DECIDED {
            add(&self.pins, status, rise(&|pin| pin.status == status));
        }
        for tier in TIERS {
            add(&self.tiers, tier, rise(&|pin| pin.tier == Some(tier) && is_decided(pin)));
        }
        for &doubt in Doubt::VARIANTS {
            add(&self.doubts, doubt, rise(&|pin| pin.doubt == Some(doubt)));
        }
    }

    fn add_verdict(&self, before: Option<&Boundary>, after: &Boundary) {
        let former = before.map_or(Verdict::Pending, |before| before.behaviour.verdict);
        let verdict = after.behaviour.verdict;
        let is_review = [former, verdict].contains(&Verdict::FalseAlarm);
        if verdict == former || verdict == Verdict::Pending || is_review {
            return;
        }
        add(&self.verdicts, verdict, 1);
        let Scores { tools, vocabulary, topic } = after.behaviour.scores;
        for (signal, score) in SIGNALS.into_iter().zip([tools, vocabulary, topic]) {
            if let Some(score) = score {
                self.divergence.with_label_values(&[signal]).observe(score);
            }
        }
    }
}

struct RentCounters {
    turns: IntCounter,
    // Senders choose the token counts, and an integer's sum could wrap.
    prompt_tokens: Counter,
    tail_tokens: Counter,
    avoidable_tokens: Counter,
    cost: Counter,
    cache_busts: IntCounterVec,
}

impl RentCounters {
    fn new(series: &Series) -> Result<Self> {
        Ok(Self {
            turns: series.counter("turns_total", "Turns whose rent was counted.")?,
            prompt_tokens: series.amount("prompt_tokens_total", "Prompt tokens sent.")?,
            tail_tokens: series
                .amount("tail_tokens_total", "Prompt tokens that the cache did not serve.")?,
            avoidable_tokens: series.amount(
                "avoidable_tokens_total",
                "Tail tokens that the turn before had already sent.",
            )?,
            cost: series
                .amount("rent_cost_total", "The tail in money, for models that have prices.")?,
            cache_busts: series.counters_by(
                "cache_busts_total",
                "Turns that missed most of the cache, by the likely cause.",
                "cause",
                BustCause::VARIANTS,
            )?,
        })
    }

    fn add(&self, before: &Rent, after: &Rent) {
        let rise = |total: fn(&Rent) -> u64| total(after).saturating_sub(total(before));
        self.turns.inc_by(rise(|rent| rent.turns));
        self.prompt_tokens.inc_by(rise(|rent| rent.prompt_tokens) as f64);
        self.tail_tokens.inc_by(rise(|rent| rent.tail_tokens) as f64);
        self.avoidable_tokens.inc_by(rise(|rent| rent.avoidable_tokens) as f64);
        self.cost.inc_by((after.cost.unwrap_or(0.0) - before.cost.unwrap_or(0.0)).max(0.0));
        for (cause, busts) in [
            (BustCause::Idle, rise(|rent| rent.busts_by_cause.idle)),
            (BustCause::ModelChange, rise(|rent| rent.busts_by_cause.model_change)),
            (BustCause::PrefixChange, rise(|rent| rent.busts_by_cause.prefix_change)),
        ] {
            add(&self.cache_busts, cause, busts);
        }
    }
}

fn is_decided(pin: &PinReport) -> bool {
    pin.status == PinStatus::Kept || pin.status.is_damage()
}

fn add(counters: &IntCounterVec, label: impl Into<&'static str>, count: u64) {
    if count > 0 {
        counters.with_label_values(&[label.into()]).inc_by(count);
    }
}
