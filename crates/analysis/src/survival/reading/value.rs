//! The values that a sentence can state, and when two of them are the same.

use std::mem::discriminant;

use super::units::{Dimension, Unit};

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Quantity(Quantity),
    /// Digits that are not an amount: a version, an IP address or a telephone number.
    Label(String),
    Date(Date),
    /// Minutes after midnight.
    Clock(u32),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    pub number: f64,
    pub unit: Option<Unit>,
    /// The seconds in which it recurs, for a rate.
    pub per: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Date {
    pub year: Option<u32>,
    pub month: u32,
    pub day: Option<u32>,
    /// Written like 3/4/2026, where the day may come first or second.
    pub ambiguous: bool,
}

impl Value {
    /// Whether `said` gives this value, in any unit or notation.
    pub fn is_given_by(&self, said: &Self) -> bool {
        match (self, said) {
            (Self::Quantity(pinned), Self::Quantity(said)) => pinned.is_given_by(*said),
            (Self::Date(pinned), Self::Date(said)) => pinned.is_given_by(*said),
            (Self::Clock(pinned), Self::Clock(said)) => pinned == said,
            // "From 9 to 5" and "at 14" name hours.
            (Self::Clock(minutes), hour) | (hour, Self::Clock(minutes)) => {
                let is_hour = |hour: f64| f64::from(*minutes) % 720.0 == hour % 12.0 * 60.0;
                hour.bare_number().is_some_and(|hour| hour <= 24.0 && is_hour(hour))
            }
            _ => self.label().zip(said.label()).is_some_and(|(pinned, said)| {
                // Release 3.11.4 is still 3.11.
                said.strip_prefix(&pinned)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            }),
        }
    }

    /// Whether one could stand where the other does.
    pub fn is_comparable(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Quantity(a), Self::Quantity(b)) => {
                let kind =
                    |quantity: &Quantity| quantity.unit.map(|unit| discriminant(&unit.dimension));
                kind(a) == kind(b) || a.interval().is_some() && b.interval().is_some()
            }
            (Self::Date(_), Self::Date(_)) | (Self::Clock(_), Self::Clock(_)) => true,
            _ => self.label().is_some() && other.label().is_some(),
        }
    }

    /// Whether it is unlikely to turn up by chance.
    pub fn is_distinctive(&self) -> bool {
        match self {
            Self::Quantity(quantity) => quantity.number > 100.0 && quantity.number % 10.0 != 0.0,
            Self::Label(label) => label.len() > 4,
            Self::Date(date) => date.day.is_some(),
            Self::Clock(_) => false,
        }
    }

    pub fn is_measure(&self) -> bool {
        matches!(self, Self::Quantity(Quantity { unit: Some(_), .. }))
    }

    pub fn bare_number(&self) -> Option<f64> {
        match self {
            Self::Quantity(Quantity { number, unit: None, .. }) => Some(*number),
            _ => None,
        }
    }

    fn label(&self) -> Option<String> {
        match self {
            Self::Label(label) => Some(label.clone()),
            _ => self.bare_number().map(|number| number.to_string()),
        }
    }
}

impl Quantity {
    pub fn new(number: f64, unit: Option<Unit>) -> Self {
        Self { number, unit, per: None }
    }

    pub fn in_base_unit(self) -> f64 {
        self.number * self.unit.map_or(1.0, |unit| unit.factor)
    }

    fn is_duration(self) -> bool {
        self.unit.is_some_and(|unit| unit.dimension == Dimension::Time)
    }

    /// The seconds between occurrences: "every 12 hours" and "twice a day" have the same.
    fn interval(self) -> Option<f64> {
        match (self.unit, self.per) {
            (None, Some(per)) => Some(per / self.number),
            (Some(_), None) if self.is_duration() => Some(self.in_base_unit()),
            _ => None,
        }
    }

    fn is_given_by(self, said: Self) -> bool {
        let (per, said_per) = self.per.zip(said.per).unwrap_or((1.0, 1.0));
        let same_amount =
            |slack| close(self.in_base_unit() / per, said.in_base_unit() / said_per, slack);
        let same_interval =
            self.interval().zip(said.interval()).is_some_and(|(a, b)| close(a, b, 0.0));
        // "The daily limit is 500" holds two values, and "500 a day" gives both.
        let is_its_period = self.is_duration() && said.per == Some(self.in_base_unit());
        match (self.unit, said.unit) {
            _ if is_its_period => true,
            (Some(a), Some(b)) if a.dimension != b.dimension => false,
            (Some(a), Some(b)) => same_amount(if a == b { 0.0 } else { a.slack.max(b.slack) }),
            (None, None) => same_amount(0.0),
            (Some(unit), None) | (None, Some(unit)) => {
                same_interval
                    || self.per == said.per && self.number == said.number
                    || matches!(unit.dimension, Dimension::Share | Dimension::Bytes)
                        && same_amount(unit.slack)
            }
        }
    }
}

impl Date {
    fn is_given_by(self, said: Self) -> bool {
        let same_day = self.month == said.month && self.day.is_none_or(|_| self.day == said.day);
        let same_when_turned = self.ambiguous != said.ambiguous
            && (self.day, Some(self.month)) == (Some(said.month), said.day);
        (same_day || same_when_turned) && self.year.zip(said.year).is_none_or(|(a, b)| a == b)
    }
}

fn close(a: f64, b: f64, slack: f64) -> bool {
    (a - b).abs() <= (slack + 1e-12) * a.abs().max(b.abs())
}
