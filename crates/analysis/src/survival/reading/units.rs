//! Units of measure, by their symbols and English names. Any other is read as a word, so it must
//! recur as it is.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::Dimension::{Bytes, Degrees, Length, Mass, Money, Share, Time, Volume};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Time,
    Bytes,
    Length,
    Mass,
    Volume,
    Share,
    /// Currencies and scales of temperature are not converted.
    Money(char),
    Degrees(char),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// Its size in the dimension's base unit.
    pub factor: f64,
}

const DAY: f64 = 86_400.0;
const YEAR: f64 = 365.0 * DAY;

/// "m" is left out, since it may be minutes, metres or millions.
const UNITS: &[(Dimension, f64, &str)] = &[
    (Time, 1e-3, "ms millisecond"),
    (Time, 1.0, "s sec second"),
    (Time, 60.0, "min minute"),
    (Time, 3_600.0, "h hr hour"),
    (Time, DAY, "d day"),
    (Time, 7.0 * DAY, "wk week"),
    (Time, 14.0 * DAY, "fortnight"),
    (Time, YEAR / 12.0, "month"),
    (Time, YEAR, "yr year"),
    (Time, 10.0 * YEAR, "decade"),
    (Bytes, 1.0, "byte"),
    (Bytes, 1e3, "kb kilobyte"),
    (Bytes, 1e6, "mb megabyte"),
    (Bytes, 1e9, "gb gigabyte"),
    (Bytes, 1e12, "tb terabyte"),
    (Bytes, 1_024.0, "kib"),
    (Bytes, 1_048_576.0, "mib"),
    (Bytes, 1_073_741_824.0, "gib"),
    (Length, 1e-3, "mm millimeter millimetre"),
    (Length, 1e-2, "cm centimeter centimetre"),
    (Length, 1.0, "meter metre"),
    (Length, 1e3, "km kilometer kilometre"),
    (Length, 0.0254, "inch inches"),
    (Length, 0.3048, "ft foot feet"),
    (Length, 1_609.344, "mile"),
    (Mass, 1e-6, "mcg μg microgram"),
    (Mass, 1e-3, "mg milligram"),
    (Mass, 1.0, "g gram"),
    (Mass, 1e3, "kg kilo kilogram"),
    (Mass, 453.592, "lb"),
    (Volume, 1e-3, "ml milliliter millilitre"),
    (Volume, 1.0, "l liter litre"),
    (Share, 1.0, "% percent"),
    (Money('$'), 1.0, "$ usd dollar"),
    (Money('€'), 1.0, "€ eur euro"),
    (Money('£'), 1.0, "£ gbp"),
    (Money('¥'), 1.0, "¥"),
    (Money('₹'), 1.0, "₹ inr rupee"),
    (Degrees('C'), 1.0, "°c"),
    (Degrees('F'), 1.0, "°f"),
];

/// Words that tell a time with no number.
const PERIODS: &str = "hourly daily nightly overnight weekly weekend fortnightly monthly quarter \
                       quarterly yearly annual annually";

fn named() -> impl Iterator<Item = (&'static str, Unit)> {
    UNITS.iter().flat_map(|&(dimension, factor, names)| {
        names.split(' ').map(move |name| (name, Unit { dimension, factor }))
    })
}

impl Unit {
    pub fn named(word: &str) -> Option<Self> {
        static BY_NAME: LazyLock<FxHashMap<&str, Unit>> = LazyLock::new(|| named().collect());
        let singular = || BY_NAME.get(word.strip_suffix('s').filter(|rest| rest.len() > 1)?);
        BY_NAME.get(word).or_else(singular).copied()
    }

    /// The words with which a text could speak of an amount of the same dimension.
    pub fn related_words(self) -> impl Iterator<Item = &'static str> {
        let units = named().filter(move |(_, unit)| unit.dimension == self.dimension);
        let periods = PERIODS.split(' ').filter(move |_| self.dimension == Time);
        units.map(|(name, _)| name).chain(periods)
    }
}
