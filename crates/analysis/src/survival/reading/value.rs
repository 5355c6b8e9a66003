//! The values that a sentence can state, and whether two of them are the same.

use super::units::Unit;

/// Conversions as close as this may be meant as equal: a month and 30 days, a gigabyte and 1,024 MB.
const ROUGHLY: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Amount(Amount),
    Date {
        year: Option<u16>,
        month: u8,
        day: u8,
    },
    /// Minutes after midnight.
    Clock(u16),
    /// Anything else with a digit in it: an order number, a version, an address.
    Code(String),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Amount {
    pub number: f64,
    pub unit: Option<Unit>,
    /// The digits after the point, since 3.1 and 3.10 may be two versions.
    pub decimals: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agreement {
    Same,
    Different,
    /// They may be the same.
    Unclear,
    /// One could not stand for the other.
    Unrelated,
}

impl Agreement {
    fn sure(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }
}

impl Value {
    pub fn compare(&self, said: &Self) -> Agreement {
        match (self, said) {
            (Self::Amount(pinned), Self::Amount(said)) => pinned.compare(*said),
            (Self::Date { year, month, day }, Self::Date { year: y, month: m, day: d }) => {
                match (year, y) {
                    _ if (month, day) != (m, d) => Agreement::Different,
                    (Some(_), None) => Agreement::Unclear,
                    _ => Agreement::sure(year.is_none() || year == y),
                }
            }
            // "3:00" may be 3 pm.
            (Self::Clock(a), Self::Clock(b)) if a.abs_diff(*b) == 12 * 60 => Agreement::Unclear,
            (Self::Clock(a), Self::Clock(b)) => Agreement::sure(a == b),
            (Self::Code(a), Self::Code(b)) if without_digits(a).eq(without_digits(b)) => {
                Agreement::sure(a == b)
            }
            _ => Agreement::Unrelated,
        }
    }

    /// A bare number or a code may name a thing, as in "room 12", where the others measure it.
    pub fn may_be_a_name(&self) -> bool {
        matches!(self, Self::Code(_) | Self::Amount(Amount { unit: None, .. }))
    }
}

/// What two codes of one series have in common.
fn without_digits(code: &str) -> impl Iterator<Item = char> {
    code.chars().filter(|char| !char.is_ascii_digit())
}

impl Amount {
    fn compare(self, said: Self) -> Agreement {
        let is_same_number = self.number == said.number;
        match (self.unit, said.unit) {
            (None, None) if is_same_number && self.decimals != said.decimals => Agreement::Unclear,
            (None, None) => Agreement::sure(is_same_number),
            (Some(unit), Some(other)) if unit.dimension == other.dimension => {
                let pinned = self.number * unit.factor;
                let gap = (pinned - said.number * other.factor).abs();
                if gap <= pinned.abs() * 1e-12 {
                    Agreement::Same
                } else if unit != other && gap <= pinned.abs() * ROUGHLY {
                    Agreement::Unclear
                } else {
                    Agreement::Different
                }
            }
            _ if is_same_number => Agreement::Unclear,
            _ => Agreement::Unrelated,
        }
    }
}
