//! The first things that a reader sees: a headline, and a few sentences that bear it out.

use itertools::Itertools;
use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Behaviour, Verdict, WINDOW_TURNS};
use seamwatch_model::finding::Finding;
use seamwatch_model::harm::{LossKind, losses};
use seamwatch_model::survival::{PinReport, PinStatus};
use seamwatch_model::text::{counted, shortened};

use super::ledger::Ledger;
use crate::http::pages::cut::Cut;
use crate::http::pages::findings::{gravest, prose, ranked};
use crate::http::pages::phrases::{chance, listed};
use crate::http::pages::{audit, harm};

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
        _ if Cut::of(boundary) == Cut::Records => audit::headline(&boundary.audit),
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
    harm::worst(boundary).filter(|finding| !finding.alerts() && !finding.kind.is_drift())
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

/// Opens with what bears the headline out, so that a stable verdict cannot seem to answer it.
pub fn lede(boundary: &Boundary, ledger: &Ledger) -> Markup {
    let news = gravest(&boundary.findings).or_else(|| minor_harm(boundary));
    let lost = lost(boundary, ledger);
    let losses = html! {
        @if !lost.is_empty() { "The context lost " (listed(lost.into_iter().map(in_numbers))) ". " }
    };
    let behaviour = on_behaviour(&boundary.behaviour);
    let paragraphs = match news {
        Some(finding) if finding.kind.is_drift() => vec![html! { (behaviour) " " (losses) }],
        // An alert's findings follow, and on a phone what to do must not be pushed down.
        Some(finding) if finding.alerts() => vec![in_short(finding)],
        Some(finding) => vec![in_short(finding), html! { (losses) (behaviour) }],
        None => vec![html! { (losses) (behaviour) }],
    };
    let unchecked = unchecked(boundary, ledger);
    html! {
        @for paragraph in paragraphs.iter().filter(|it| !it.0.is_empty()) { p.lede { (paragraph) } }
        @if !unchecked.is_empty() { p.note { "Could not be checked: " (unchecked.join("; ")) "." } }
    }
}

fn in_short(finding: &Finding) -> Markup {
    prose(&shortened(&finding.message, LEDE_CHARS))
}

fn unchecked(boundary: &Boundary, ledger: &Ledger) -> Vec<String> {
    let behaviour = match boundary.behaviour.verdict {
        _ if Cut::of(boundary) == Cut::Records => None,
        Verdict::Pending => Some(format!(
            "behaviour, until {WINDOW_TURNS} turns have followed ({} so far)",
            boundary.behaviour.turns_after
        )),
        Verdict::InsufficientData => Some("behaviour, with too little work on one side".to_owned()),
        Verdict::Stable | Verdict::Drifted | Verdict::FalseAlarm => None,
    };
    let records = audit::unchecked(&boundary.audit).into_iter().map(str::to_owned);
    unsurely_kept(boundary, ledger).into_iter().chain(behaviour).chain(records).collect()
}

fn unsurely_kept(boundary: &Boundary, ledger: &Ledger) -> Vec<String> {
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

/// Nothing without a verdict, which is among what could not be checked.
fn on_behaviour(behaviour: &Behaviour) -> Markup {
    html! {
        @match behaviour.verdict {
            Verdict::Drifted => {
                strong { "Behaviour changed" } " after this boundary."
                @if let Some(p) = behaviour.p_value {
                    " Where nothing was compacted, the chance of so large a shift is " (chance(p)) "."
                }
            },
            Verdict::FalseAlarm => { "Behaviour changed, and a person found " strong { "no harm" } " in it." },
            Verdict::Stable => {
                strong { "Behaviour held" }
                " over the " (counted(behaviour.turns_after, "turn")) " that followed."
            },
            Verdict::Pending | Verdict::InsufficientData => {},
        }
    }
}
