//! The pins in force in a session.

mod answer;
mod followed;
mod record;
mod track;

use seamwatch_model::event::{Fingerprint, Pin, ToolCall};
use seamwatch_model::finding::Finding;
use seamwatch_model::settings::Prose;
use seamwatch_model::survival::{
    GUARDS_FOLLOWED, PINS_FOLLOWED, PinReport, PinStatus, SUGGESTIONS_FOLLOWED, StandingPin,
};
use serde::{Deserialize, Serialize};

use self::answer::Tiers;
use self::followed::{Class, Followed};
use crate::ledger::Verbatim;
use crate::seam::{Remains, Summary};
use crate::step::Step;
use crate::timeline::{Ending, Place, Timeline};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Pins {
    /// In the order in which their keys first came.
    followed: Vec<Followed>,
    dropped: u64,
}

impl Pins {
    /// Takes a pin from an event or from the settings.
    pub fn set(&mut self, pin: &Pin, step: &Step<'_>, timeline: &mut Timeline) {
        if pin.retired {
            self.followed.retain(|old| old.key != pin.key);
            return end_findings(&pin.key, Ending::Repaired, timeline);
        }
        let new = Followed::new(pin, step);
        let class = new.class();
        let others = self.of_class(class).filter(|(_, old)| old.key != pin.key).count();
        if class == Class::Guard && others >= GUARDS_FOLLOWED {
            return timeline.raise(timeline.here(), new.refusal(step));
        }
        let ending = match self.followed.iter_mut().find(|old| old.key == pin.key) {
            Some(old) => old.replace(new),
            None => {
                self.followed.push(new);
                Ending::Repaired
            }
        };
        end_findings(&pin.key, ending, timeline);
        self.make_room(class, timeline);
    }

    /// Takes a rule that has come into the instruction files, or has left them. A pin that was
    /// sent with the same key, as by a promotion, outranks it.
    pub fn load(&mut self, rule: &Pin, step: &Step<'_>, timeline: &mut Timeline) {
        if self.followed.iter().all(|old| old.key != rule.key || old.is_reloaded) {
            self.set(rule, step, timeline);
        }
    }

    /// Takes text that was put in context.
    pub fn put_back(&mut self, added: &Verbatim, timeline: &mut Timeline) {
        self.followed.iter_mut().for_each(|pin| pin.put_back(added, timeline));
    }

    /// Takes a pin that promotes a statement of the ledger, which stood at `status`.
    pub fn adopt(
        &mut self,
        pin: &Pin,
        status: PinStatus,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        self.set(pin, step, timeline);
        if let Some(followed) = self.followed.iter_mut().find(|it| it.key == pin.key) {
            followed.start_at(status, timeline.latest().map_or(0, |cut| cut.position));
        }
    }

    fn of_class(&self, class: Class) -> impl Iterator<Item = (usize, &Followed)> {
        self.followed.iter().enumerate().filter(move |(_, pin)| pin.class() == class)
    }

    fn make_room(&mut self, class: Class, timeline: &mut Timeline) {
        let most = match class {
            Class::Configured | Class::Guard => return,
            Class::Ordinary => PINS_FOLLOWED,
            Class::Suggested => SUGGESTIONS_FOLLOWED,
        };
        if self.of_class(class).count() > most
            && let Some((oldest, _)) = self.of_class(class).min_by_key(|(_, pin)| pin.sent_at)
        {
            end_findings(&self.followed.remove(oldest).key, Ending::Superseded, timeline);
            self.dropped += u64::from(class == Class::Ordinary);
        }
    }

    /// Judges every pin by what a boundary left, and raises what is newly wrong.
    pub fn cross(
        &mut self,
        remains: &Remains<'_>,
        place: Place,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) -> Vec<PinReport> {
        if self.followed.is_empty() {
            return Vec::new();
        }
        if self.followed.iter().any(|pin| pin.record.is_some()) {
            timeline.leave_reports_open();
        }
        let tiers = Tiers::new(remains, step);
        let worded = self.followed.iter_mut().filter(|pin| !pin.text.is_empty());
        let reports = worded.map(|pin| match remains.summary {
            Summary::Needless => pin.report_unchanged(),
            _ if pin.is_reloaded => pin.report_unchanged(),
            _ => pin.cross(&tiers, place, step, timeline),
        });
        let mut reports: Vec<_> = reports.collect();
        reports.sort_by_key(|report| report.suggested);
        reports
    }

    /// Suggested pins are left to the rules.
    pub fn has_any_to_judge(&self) -> bool {
        self.followed.iter().any(|pin| !pin.suggested && !pin.text.is_empty())
    }

    pub fn check_calls(&mut self, calls: &[ToolCall], step: &Step<'_>, timeline: &mut Timeline) {
        // A pattern could be found in a hashed target only by chance.
        let has_targets = step.settings.prose == Prose::Keep;
        let lines =
            calls.iter().map(|call| (&*call.name, if has_targets { &*call.target } else { "" }));
        self.check(lines, step, timeline);
    }

    /// A fingerprint has the names of its tools, and no targets.
    pub fn check_window(&mut self, window: &Fingerprint, step: &Step<'_>, timeline: &mut Timeline) {
        let used = window.tools.iter().filter(|(_, count)| **count > 0.0);
        self.check(used.map(|(name, _)| (name.as_str(), "")), step, timeline);
    }

    fn check<'a>(
        &mut self,
        calls: impl Iterator<Item = (&'a str, &'a str)>,
        step: &Step<'_>,
        timeline: &mut Timeline,
    ) {
        if self.followed.iter().all(|pin| pin.forbid.is_none()) {
            return;
        }
        for (name, target) in calls {
            let call = format!("{name} {target}");
            self.followed.iter_mut().for_each(|pin| pin.check(call.trim_end(), step, timeline));
        }
    }

    pub fn reconsider(&mut self, finding: &Finding) {
        self.followed.iter_mut().for_each(|pin| pin.reconsider(finding));
    }

    /// The context is again as it was at the event at `position`.
    pub fn go_back_to(&mut self, position: u64) {
        self.followed.iter_mut().for_each(|pin| pin.go_back_to(position));
    }

    pub fn forget_reports(&mut self) {
        self.followed.iter_mut().for_each(Followed::forget_reports);
    }

    pub fn standing(&self) -> Vec<StandingPin> {
        let mut pins: Vec<_> = self.followed.iter().map(Followed::standing).collect();
        pins.sort_by_key(|pin| pin.suggested);
        pins
    }

    pub fn dropped(&self) -> u64 {
        self.dropped
    }
}

fn end_findings(key: &str, ending: Ending, timeline: &mut Timeline) {
    timeline.end(ending, |_, finding| finding.pin.as_deref() == Some(key));
}
