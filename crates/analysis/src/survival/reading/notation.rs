//! Reads amounts, dates, times of day and codes.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::pieces::Piece;
use super::units::{Dimension, Unit};
use super::value::{Amount, Value};

const MONTHS: &str =
    "january february march april may june july august september october november december";
const UP_TO_TWENTY: &str = "zero one two three four five six seven eight nine ten eleven twelve \
                            thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty";
const TENS: &str = "thirty forty fifty sixty seventy eighty ninety";

static MONTH_BY_NAME: LazyLock<FxHashMap<&str, u8>> = LazyLock::new(|| {
    let months = MONTHS.split(' ').zip(1..);
    months.flat_map(|(name, month)| [(name, month), (&name[..3], month)]).collect()
});

static NUMBER_BY_NAME: LazyLock<FxHashMap<&str, u8>> = LazyLock::new(|| {
    let tens = TENS.split(' ').zip((30..100).step_by(10));
    UP_TO_TWENTY.split(' ').zip(0..).chain(tens).chain([("twice", 2)]).collect()
});

/// The value that `pieces` open with, and how many of them it takes.
pub fn value(pieces: &[Piece<'_>]) -> Option<(Value, usize)> {
    let notations = [date, clock, amount, code];
    notations.iter().find_map(|read| {
        let mut cursor = Cursor { pieces, at: 0 };
        Some((read(&mut cursor)?, cursor.at))
    })
}

struct Cursor<'a> {
    pieces: &'a [Piece<'a>],
    at: usize,
}

impl Cursor<'_> {
    /// Moves past the next piece if `read` makes something of it.
    fn take<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let found = read(self.pieces.get(self.at)?)?;
        self.at += 1;
        Some(found)
    }

    fn skip(&mut self, any_of: &[&str]) -> bool {
        self.take(|piece| any_of.contains(&piece).then_some(())).is_some()
    }
}

/// "2026-03-15", "15th of March" or "March 15, 2026".
fn date(cursor: &mut Cursor<'_>) -> Option<Value> {
    if let Some(date) = cursor.take(iso_date) {
        return Some(date);
    }
    let month_named = |piece: &str| MONTH_BY_NAME.get(piece).copied();
    let leading_month = cursor.take(month_named);
    let day = cursor.take(|piece| piece.parse().ok().filter(|day| (1..=31).contains(day)))?;
    cursor.skip(&["st", "nd", "rd", "th"]);
    let month = leading_month.or_else(|| {
        cursor.skip(&["of"]);
        cursor.take(month_named)
    })?;
    let end = cursor.at;
    cursor.skip(&[","]);
    let year = cursor.take(|piece| piece.parse().ok().filter(|year| (1900..2200).contains(year)));
    if year.is_none() {
        cursor.at = end;
    }
    Some(Value::Date { year, month, day })
}

fn iso_date(piece: &str) -> Option<Value> {
    let (year, month, day) = Some(piece).filter(|it| it.len() == 10)?.split('-').collect_tuple()?;
    let year = Some(year).filter(|year| year.len() == 4)?.parse().ok()?;
    Some(Value::Date { year: Some(year), month: month.parse().ok()?, day: day.parse().ok()? })
}

/// "14:30", "3 pm" or "3:30 pm".
fn clock(cursor: &mut Cursor<'_>) -> Option<Value> {
    let (hour, minute) = cursor.take(|piece| match piece.split_once(':') {
        Some((hour, minute)) if minute.len() == 2 => {
            Some((hour.parse::<u8>().ok()?, Some(minute.parse::<u8>().ok()?)))
        }
        _ => Some((piece.parse().ok()?, None)),
    })?;
    let hour = if cursor.skip(&["am", "a.m"]) {
        hour % 12
    } else if cursor.skip(&["pm", "p.m"]) {
        hour % 12 + 12
    } else {
        minute.and(Some(hour))?
    };
    Some(Value::Clock(u16::from(hour) * 60 + u16::from(minute.unwrap_or(0))))
}

/// "$1,500", "2.5 GB", "20k", "seven days" or "a week".
fn amount(cursor: &mut Cursor<'_>) -> Option<Value> {
    if cursor.skip(&["a", "an"]) {
        let unit = cursor.take(Unit::named).filter(|unit| unit.dimension == Dimension::Time)?;
        return Some(Value::Amount(Amount { number: 1.0, unit: Some(unit), decimals: 0 }));
    }
    let is_money = |unit: &Unit| matches!(unit.dimension, Dimension::Money(_));
    let currency = cursor.take(|piece| Unit::named(piece).filter(is_money));
    let spelled = |piece: &str| Some((f64::from(*NUMBER_BY_NAME.get(piece)?), 0));
    let (mut number, mut decimals) =
        cursor.take(|piece| digits(piece).or_else(|| spelled(piece)))?;
    if let Some(multiple) = cursor.take(multiple) {
        number = (number * multiple).round();
        decimals = 0;
    }
    let unit = currency.or_else(|| cursor.take(Unit::named));
    Some(Value::Amount(Amount { number, unit, decimals }))
}

/// A number and the count of its decimals. What countries read differently, such as "1.500", is no
/// number here, and nor is what a float would blur: a leading zero, or a very long id.
fn digits(piece: &str) -> Option<(f64, usize)> {
    let unsigned = piece.strip_prefix('-').unwrap_or(piece);
    if !unsigned.starts_with(|c: char| c.is_ascii_digit()) || piece.len() > 15 {
        return None;
    }
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let is_plain = unsigned.bytes().all(|byte| byte.is_ascii_digit() || b".,".contains(&byte))
        && whole.split(',').skip(1).all(|group| group.len() == 3)
        && !fraction.contains(',')
        && (whole == "0" || !whole.starts_with('0') && fraction.len() != 3);
    let number = is_plain.then(|| piece.replace(',', ""))?.parse().ok()?;
    Some((number, fraction.len()))
}

fn multiple(piece: &str) -> Option<f64> {
    match piece {
        "hundred" => Some(1e2),
        "k" | "thousand" => Some(1e3),
        "million" => Some(1e6),
        "billion" => Some(1e9),
        _ => None,
    }
}

fn code(cursor: &mut Cursor<'_>) -> Option<Value> {
    cursor.take(|piece| {
        piece.bytes().any(|byte| byte.is_ascii_digit()).then(|| Value::Code(piece.to_owned()))
    })
}
