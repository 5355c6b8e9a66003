//! A boundary's checks, each as one figure.

use maud::{Markup, html};
use seamwatch_model::boundary::Boundary;
use seamwatch_model::drift::{Behaviour, Verdict, WINDOW_TURNS};
use seamwatch_model::event::{Compaction, Payload};
use seamwatch_model::harm::is_cleared;
use seamwatch_model::judgement::Doubt;
use seamwatch_model::log::Entry;
use seamwatch_model::survival::{PinReport, PinStatus};
use seamwatch_model::text::{compact, counted};

use super::ledger::Ledger;
use crate::http::pages::audit;
use crate::http::pages::cut::Cut;
use crate::http::pages::elements::{Tone, figure};
use crate::http::pages::phrases::percent;
use crate::store::excerpts::Surroundings;

pub fn list(
    boundary: &Boundary,
    ledger: &Ledger,
    compaction: Option<&Compaction>,
    around: &Surroundings,
) -> Markup {
    let cut = Cut::of(boundary);
    html! {
        dl.card.figures {
            @if cut != Cut::Records { (entries(ledger, cut)) }
            @if cut != Cut::Records || !boundary.survival.pins.is_empty() { (pins(boundary)) }
            @if cut != Cut::Records { (behaviour(&boundary.behaviour)) }
            (size(boundary, compaction, around))
            @if let Some((tone, state)) = audit::state(&boundary.audit) {
                (figure("Audit trail", tone, audit::tally(&boundary.audit), state))
            }
        }
    }
}

fn entries(ledger: &Ledger, cut: Cut) -> Markup {
    let [kept, lost, unsure] = [PinStatus::Kept, PinStatus::Lost, PinStatus::Unknown]
        .map(|status| ledger.with(status).count());
    let tone = if lost > 0 { Tone::Warning } else { Tone::Neutral };
    if cut == Cut::ToolOutput {
        figure("Ledger", Tone::Neutral, "Untouched", "Only tool output was cleared")
    } else if !ledger.is_read {
        figure("Ledger", Tone::Neutral, "Not checked", "No summary to read")
    } else if !ledger.is_whole {
        figure("Ledger", tone, format!("{lost} lost"), "Perhaps more")
    } else if ledger.entries.is_empty() {
        figure("Ledger", Tone::Neutral, "Empty", "Nothing to keep")
    } else {
        let value = format!("{kept} of {} kept", ledger.entries.len());
        figure("Ledger", tone, value, format!("{lost} lost, {unsure} unsure"))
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

fn pins(boundary: &Boundary) -> Markup {
    let pins = &boundary.survival.pins;
    let has_own = pins.iter().any(|pin| !pin.suggested);
    let label = if has_own || pins.is_empty() { "Pins" } else { "Suggested pins" };
    let set: Vec<_> = pins.iter().filter(|pin| pin.suggested != has_own).collect();
    let status_of =
        |pin: &PinReport| if is_cleared(boundary, &pin.key) { PinStatus::Kept } else { pin.status };
    let count = |status| set.iter().filter(|pin| status_of(pin) == status).count();
    let (lost, changed) = (count(PinStatus::Lost), count(PinStatus::Changed));
    let reasons_gone = (set.iter())
        .filter(|pin| matches!(pin.rationale, Some(PinStatus::Lost | PinStatus::Changed)))
        .count();
    if set.is_empty() {
        return figure(label, Tone::Neutral, "None set", "Pin what must survive");
    }
    if set.iter().all(|pin| pin.doubt == Some(Doubt::Unreadable)) {
        return figure(label, Tone::Neutral, "Unknown", "No summary to check");
    }
    let pending = count(PinStatus::Pending);
    let (tone, note) = match (lost + changed, reasons_gone, count(PinStatus::Unknown)) {
        (0, 0, _) if pending > 0 => (Tone::Neutral, format!("{pending} pending")),
        (0, 0, 0) => (Tone::Good, "None lost or changed".to_owned()),
        (0, 0, unknown) => (Tone::Neutral, format!("{unknown} unknown")),
        (0, gone, _) => (Tone::Warning, format!("{} lost", counted(gone as u64, "rationale"))),
        _ => (Tone::Warning, format!("{lost} lost, {changed} changed")),
    };
    figure(label, tone, format!("{} of {} kept", count(PinStatus::Kept), set.len()), note)
}

fn size(boundary: &Boundary, compaction: Option<&Compaction>, around: &Surroundings) -> Markup {
    let none = Compaction::default();
    let cut = compaction.unwrap_or(&none);
    // Where the compaction gives no size, the turns beside it do.
    let before = cut.pre_compaction_token_count.or(around.before.iter().rev().find_map(prompt));
    let after = cut.post_compaction_token_count.or(around.after.iter().find_map(prompt));
    let sizes = [
        ("tokens", before, after),
        ("messages", cut.pre_compaction_message_count, cut.post_compaction_message_count),
        ("records", cut.records_before, cut.records_after),
        ("characters", None, boundary.survival.summary_length),
    ];
    let both = sizes.iter().find(|(_, before, after)| before.and(*after).is_some());
    let known = both.or(sizes.iter().find(|(_, before, after)| before.or(*after).is_some()));
    let value = match known {
        Some((_, Some(before), Some(after))) => {
            format!("{} → {}", compact(*before), compact(*after))
        }
        Some((_, Some(before), None)) => format!("{} before", compact(*before)),
        Some((_, None, Some(after))) => format!("{} after", compact(*after)),
        _ => "Not reported".to_owned(),
    };
    let label = known.map_or("Size".to_owned(), |(unit, ..)| format!("Size in {unit}"));
    let kept = boundary.survival.detail_kept;
    let note = kept.map(|share| format!("{} of details kept", percent(share)));
    figure(&label, Tone::Neutral, value, note.unwrap_or_default())
}

fn prompt(entry: &Entry) -> Option<u64> {
    let Payload::Turn(turn) = &entry.payload else { return None };
    turn.usage.map(|usage| usage.prompt()).filter(|tokens| *tokens > 0)
}
