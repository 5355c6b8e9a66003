//! The first things that a reader sees: a headline, a sentence and four figures.

use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Behaviour, Verdict, WINDOW_TURNS};
use seamwatch_model::event::Compaction;
use seamwatch_model::forgetting::Audit;
use seamwatch_model::judgement::Doubt;
use seamwatch_model::survival::{PinReport, PinStatus};
use seamwatch_model::text::{compact, counted, grouped, shortened};

use crate::http::pages::boundaries::audit_state;
use crate::http::pages::elements::{Tone, figure};
use crate::http::pages::findings::{gravest, prose, ranked};
use crate::http::pages::phrases::{chance, percent};

const LEDE_CHARS: usize = 240;

pub fn headline(boundary: &Boundary) -> String {
    if let Some(finding) = gravest(&boundary.findings) {
        return finding.kind.headline().to_owned();
    }
    match ranked(&boundary.findings).into_iter().find(|found| found.alerts()) {
        Some(ended) if ended.false_alarm => format!("{}: a false alarm", ended.kind.headline()),
        Some(ended) if ended.repaired => format!("{}, since repaired", ended.kind.headline()),
        Some(ended) => format!("{}, since superseded", ended.kind.headline()),
        None => match boundary.behaviour.verdict {
            Verdict::Stable | Verdict::FalseAlarm => "No harm found",
            Verdict::Drifted => "Behaviour changed",
            Verdict::Pending => "Too early to tell",
            Verdict::InsufficientData => "Too little data to tell",
        }
        .to_owned(),
    }
}

/// Opens with the gravest news, so that a stable verdict cannot seem to answer it.
pub fn lede(boundary: &Boundary) -> Markup {
    let other_news = gravest(&boundary.findings).filter(|found| !found.kind.is_drift());
    html! {
        @if let Some(finding) = other_news { (prose(&shortened(&finding.message, LEDE_CHARS))) " " }
        (sentence(&boundary.behaviour))
    }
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

pub fn figures(boundary: &Boundary, compaction: Option<&Compaction>) -> Markup {
    html! {
        dl.card.figures {
            (behaviour(&boundary.behaviour))
            (pins(&boundary.survival.pins))
            (audit(&boundary.audit))
            (context(compaction, boundary.survival.detail_kept))
        }
    }
}

fn behaviour(behaviour: &Behaviour) -> Markup {
    let value = match behaviour.verdict {
        Verdict::Pending => "Pending",
        Verdict::Stable => "Stable",
        Verdict::Drifted => "Drifted",
        Verdict::InsufficientData => "Not judged",
        Verdict::FalseAlarm => "False alarm",
    };
    let note = format!("{} of {WINDOW_TURNS} turns seen", behaviour.turns_after);
    figure("Behaviour", behaviour.verdict.into(), value, note)
}

fn pins(pins: &[PinReport]) -> Markup {
    let set: Vec<_> = pins.iter().filter(|pin| !pin.suggested).collect();
    let count = |status| set.iter().filter(|pin| pin.status == status).count();
    let (lost, changed) = (count(PinStatus::Lost), count(PinStatus::Changed));
    let reasons_gone = (set.iter())
        .filter(|pin| matches!(pin.rationale, Some(PinStatus::Lost | PinStatus::Changed)))
        .count();
    if set.is_empty() {
        return figure("Pins", Tone::Neutral, "None set", "Pin what must survive");
    }
    if set.iter().all(|pin| pin.doubt == Some(Doubt::Unreadable)) {
        return figure("Pins", Tone::Neutral, "Unknown", "No summary to check");
    }
    let pending = count(PinStatus::Pending);
    let (tone, note) = match (lost + changed, reasons_gone, count(PinStatus::Unknown)) {
        (0, 0, _) if pending > 0 => (Tone::Neutral, format!("{pending} pending")),
        (0, 0, 0) => (Tone::Good, "None lost or changed".to_owned()),
        (0, 0, unknown) => (Tone::Neutral, format!("{unknown} unknown")),
        (0, gone, _) => (Tone::Warning, format!("{} lost", counted(gone as u64, "rationale"))),
        _ => (Tone::Warning, format!("{lost} lost, {changed} changed")),
    };
    figure("Pins", tone, format!("{} of {} kept", count(PinStatus::Kept), set.len()), note)
}

fn audit(audit: &Audit) -> Markup {
    let Some((tone, state)) = audit_state(audit) else {
        return figure("Audit trail", Tone::Neutral, "Not audited", "No record counts");
    };
    let value = match audit.forgetting.unexplained {
        0 => format!("{} traced", grouped(audit.forgetting.traced)),
        unexplained => format!("{} untraced", grouped(unexplained)),
    };
    figure("Audit trail", tone, value, state)
}

fn context(compaction: Option<&Compaction>, detail_kept: Option<f64>) -> Markup {
    let sizes = compaction.and_then(|cut| {
        let tokens = cut.pre_compaction_token_count.zip(cut.post_compaction_token_count);
        let messages = cut.pre_compaction_message_count.zip(cut.post_compaction_message_count);
        let records = cut.records_before.zip(cut.records_after);
        [("tokens", tokens), ("messages", messages), ("records", records)]
            .into_iter()
            .find_map(|(unit, sizes)| Some((unit, sizes?)))
    });
    let (label, value) = match sizes {
        Some((unit, (before, after))) => {
            (format!("Size in {unit}"), format!("{} → {}", compact(before), compact(after)))
        }
        None => ("Size".to_owned(), "Not reported".to_owned()),
    };
    let note = detail_kept.map(|share| format!("{} of details kept", percent(share)));
    figure(&label, Tone::Neutral, value, note.unwrap_or_default())
}
