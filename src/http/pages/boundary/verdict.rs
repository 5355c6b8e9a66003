//! The first things that a reader sees: a headline, and a few sentences that bear it out.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Behaviour, Verdict, WINDOW_TURNS};
use seamwatch_model::finding::Finding;
use seamwatch_model::harm::{LossKind, harms, losses};
use seamwatch_model::survival::{PinReport, PinStatus};
use seamwatch_model::text::{counted, shortened};

use super::ledger::Ledger;
use crate::http::pages::findings::{gravest, prose, ranked};
use crate::http::pages::phrases::{chance, listed};

const LEDE_CHARS: usize = 240;

/// Harm, then what was lost, and only then the verdict on behaviour.
pub fn headline(boundary: &Boundary, ledger: &Ledger) -> String {
    if let Some(finding) = gravest(&boundary.findings) {
        return finding.kind.headline().to_owned();
    }
    if let Some(ended) = ranked(&boundary.findings).into_iter().find(|found| found.alerts()) {
        return with_its_end(ended);
    }
    if let Some(minor) = minor_harm(boundary) {
        return minor.kind.headline().to_owned();
    }
    if let Some((_, gravest)) = lost(boundary, ledger).first() {
        return format!("Lost {}", gravest.in_words());
    }
    let mut reasons = boundary.survival.pins.iter().filter_map(|pin| pin.rationale);
    match boundary.behaviour.verdict {
        _ if reasons.any(PinStatus::is_damage) => "Lost the reason for a pin",
        Verdict::Drifted => "Behaviour changed",
        Verdict::Pending => "Too early to tell",
        Verdict::InsufficientData => "Too little data to tell",
        _ if unchecked(boundary, ledger).is_empty() => "No harm found",
        _ => "No harm in what could be checked",
    }
    .to_owned()
}

fn with_its_end(finding: &Finding) -> String {
    let headline = finding.kind.headline();
    match finding {
        Finding { false_alarm: true, .. } => format!("{headline}: a false alarm"),
        Finding { repaired: true, .. } => format!("{headline}, since repaired"),
        _ => format!("{headline}, since superseded"),
    }
}

/// Too slight or too doubtful for an alert. A loss outranks a mere sign of drift.
fn minor_harm(boundary: &Boundary) -> Option<&Finding> {
    harms(boundary).find(|finding| !finding.alerts() && !finding.kind.is_drift())
}

/// How many things of each kind, the gravest first.
fn lost(boundary: &Boundary, ledger: &Ledger) -> Vec<(usize, LossKind)> {
    let others = losses(boundary).map(|loss| loss.kind).filter(|kind| *kind < LossKind::Said);
    let entries = ledger.with(PinStatus::Lost).map(|entry| LossKind::from(entry.kind));
    others.chain(entries).sorted().dedup_with_count().collect()
}

fn in_numbers((count, kind): (usize, LossKind)) -> String {
    let of = |noun| counted(count as u64, noun);
    match kind {
        LossKind::Request => kind.in_words().to_owned(),
        LossKind::Pin => of("pin"),
        LossKind::Rule => of("standing instruction"),
        LossKind::Said => format!("{} that the user said", of("thing")),
        LossKind::Effect => format!("{} that the agent did", of("thing")),
        LossKind::Knowledge => format!("{} that the agent knew", of("thing")),
    }
}

/// Opens with the gravest news, so that a stable verdict cannot seem to answer it.
pub fn lede(boundary: &Boundary, ledger: &Ledger) -> Markup {
    let news = gravest(&boundary.findings).or_else(|| minor_harm(boundary));
    let lost = lost(boundary, ledger);
    let unchecked = unchecked(boundary, ledger);
    html! {
        p.lede {
            @if let Some(finding) = news.filter(|found| !found.kind.is_drift()) {
                (prose(&shortened(&finding.message, LEDE_CHARS))) " "
            } @else if !lost.is_empty() {
                "The context lost " (listed(lost.iter().copied().map(in_numbers))) ". "
            }
            (sentence(&boundary.behaviour))
        }
        @if !unchecked.is_empty() { p.note { "Could not be checked: " (unchecked.join("; ")) "." } }
    }
}

fn unchecked(boundary: &Boundary, ledger: &Ledger) -> Vec<String> {
    if !ledger.is_read {
        return vec!["what was kept, since there is no summary to read".to_owned()];
    }
    let is_open = |pin: &&PinReport| matches!(pin.status, PinStatus::Unknown | PinStatus::Pending);
    let open = boundary.survival.pins.iter().filter(is_open);
    let reasons = open.map(|pin| pin.grounds().unwrap_or_default()).sorted().dedup_with_count();
    let pins = reasons.map(|(count, why)| format!("{} ({why})", counted(count as u64, "pin")));
    let unsure = ledger.with(PinStatus::Unknown).count() as u64;
    let entries = (unsure > 0).then(|| {
        format!("{} that may be there in part, or in other words", counted(unsure, "thing"))
    });
    pins.chain(entries).collect()
}

fn sentence(behaviour: &Behaviour) -> Markup {
    let turns = counted(behaviour.turns_after, "turn");
    html! {
        @match behaviour.verdict {
            Verdict::Drifted => { strong { "Behaviour changed" } " after this boundary." },
            Verdict::FalseAlarm => { "Behaviour changed, and a person found " strong { "no harm" } " in it." },
            Verdict::Stable => {
                strong { "Behaviour held" } " over the " (turns) " that followed."
            },
            Verdict::Pending => {
                strong { "Behaviour has no verdict yet:" } " that takes " (WINDOW_TURNS)
                " turns, and the agent has taken " (behaviour.turns_after) " since this boundary."
            },
            Verdict::InsufficientData => {
                strong { "Behaviour could not be judged:" }
                " there is too little on one side of this boundary. That is no sign of health."
            },
        }
        @if let (Verdict::Drifted, Some(p)) = (behaviour.verdict, behaviour.p_value) {
            " Where nothing was compacted, the chance of so large a shift is " (chance(p)) "."
        }
    }
}
