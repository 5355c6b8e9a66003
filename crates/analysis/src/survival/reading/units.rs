//! Units of measure, and how they convert.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use self::Dimension::{Bits, Bytes, Degrees, Length, Mass, Money, Pixels, Share, Time, Volume};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dimension {
    Time,
    Bytes,
    Bits,
    Length,
    Mass,
    Volume,
    Share,
    Pixels,
    /// Amounts in different currencies, or on different scales, are never the same.
    Money(char),
    Degrees(char),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Unit {
    pub dimension: Dimension,
    /// Its size in the dimension's base unit.
    pub factor: f64,
    /// The relative error that a conversion may have: a month is 30 days, a gigabyte 1,024 MB.
    pub slack: f64,
}

pub const MINUTE: f64 = 60.0;
const HOUR: f64 = 3_600.0;
const DAY: f64 = 86_400.0;
const MONTH: f64 = YEAR / 12.0;
const YEAR: f64 = 365.0 * DAY;

#[rustfmt::skip]
const UNITS: &[(Dimension, f64, f64, &str)] = &[
    (Time, 1e-9, 0.0, "ns nanosecond"),
    (Time, 1e-6, 0.0, "μs microsecond"),
    (Time, 1e-3, 0.0, "ms msec milli millisecond millisekunden milisegundo milliseconde мс 毫秒 ミリ秒"),
    (Time, 1.0, 0.0, "s sec second sekunde sekunden segundo seconde secondi сек секунд секунды 秒 秒钟 초 ثانية सेकंड"),
    (Time, MINUTE, 0.0, "m min minute minuten minuto minuti minut мин минут минуты минуту 分钟 分鐘 分 分間 분 دقيقة دقائق मिनट"),
    (Time, HOUR, 0.0, "h hr hour stunde stunden std hora heure ore uur час часа часов 小时 小時 時間 시간 ساعة ساعات घंटे"),
    (Time, DAY, 0.0, "d day night tag tage tagen día dia jour giorno giorni dagen dni gün день дня дней суток 天 日 日間 일 يوم يوما أيام दिन"),
    (Time, 7.0 * DAY, 0.0, "w wk week woche wochen semana semaine settimana settimane неделя неделю недели недель 周 星期 週間 주 أسبوع"),
    (Time, 14.0 * DAY, 0.0, "fortnight"),
    (Time, MONTH, 0.015, "mo month monat monate monaten mes meses mês mois mese mesi месяц месяца месяцев 个月 ヶ月 か月 개월 شهر أشهر महीने"),
    (Time, 3.0 * MONTH, 0.015, "quarter"),
    (Time, YEAR, 0.0, "y yr year jahr jahre jahren año ano ans année anno anni jaar год года лет 年 年間 년 سنة سنوات साल"),
    (Time, 10.0 * YEAR, 0.0, "decade"),
    (Bytes, 1.0, 0.0, "byte"),
    (Bytes, 1e3, 0.025, "kb kib kilobyte ko кб"),
    (Bytes, 1e6, 0.05, "mb mib mi meg megabyte mebibyte мб"),
    (Bytes, 1e9, 0.075, "gb gib gi gig gigabyte gibibyte гб"),
    (Bytes, 1e12, 0.1, "tb tib terabyte"),
    (Bits, 1e3, 0.0, "kbps kbit"),
    (Bits, 1e6, 0.0, "mbps mbit"),
    (Bits, 1e9, 0.0, "gbps gbit"),
    (Length, 1e-3, 0.0, "mm millimeter millimetre"),
    (Length, 1e-2, 0.0, "cm centimeter centimetre"),
    (Length, 1.0, 0.0, "meter metre 米"),
    (Length, 1e3, 0.0, "km kilometer kilometre км 公里"),
    (Length, 0.0254, 0.01, "inch inches"),
    (Length, 0.3048, 0.01, "ft foot feet"),
    (Length, 1_609.344, 0.01, "mile"),
    (Mass, 1e-6, 0.0, "mcg μg microgram"),
    (Mass, 1e-3, 0.0, "mg milligram мг 毫克"),
    (Mass, 1.0, 0.0, "g gram gramm 克"),
    (Mass, 1e3, 0.0, "kg kilo kilogram кг 公斤"),
    (Mass, 1e6, 0.0, "ton tonne"),
    (Mass, 453.592, 0.015, "lb"),
    (Mass, 28.35, 0.015, "oz ounce"),
    (Volume, 1e-3, 0.0, "ml milliliter millilitre"),
    (Volume, 1.0, 0.0, "l liter litre"),
    (Share, 1e-2, 0.0, "% percent pct prozent процентов процента"),
    (Share, 1e-4, 0.0, "bp"),
    (Pixels, 1.0, 0.0, "px pixel"),
    (Money('$'), 1.0, 0.0, "$ usd dollar buck dólares долларов 美元 ドル"),
    (Money('$'), 1e-2, 0.0, "¢ cent"),
    (Money('€'), 1.0, 0.0, "€ eur euro евро 欧元"),
    (Money('£'), 1.0, 0.0, "£ gbp pound quid"),
    (Money('¥'), 1.0, 0.0, "¥ jpy yen cny rmb yuan 円 元"),
    (Money('₹'), 1.0, 0.0, "₹ inr rupee"),
    (Money('₽'), 1.0, 0.0, "₽ rub руб рублей"),
    (Money('₩'), 1.0, 0.0, "₩ krw 원"),
    (Money('F'), 1.0, 0.0, "chf franc franken"),
    (Money('C'), 1.0, 0.0, "cad"),
    (Money('A'), 1.0, 0.0, "aud"),
    (Degrees('C'), 1.0, 0.0, "c celsius"),
    (Degrees('F'), 1.0, 0.0, "f fahrenheit"),
];

/// What may be joined to a number besides a unit: ordinals, multiples, rates and clock times.
const SUFFIXES: &[&str] = &[
    "st", "nd", "rd", "th", "er", "k", "bn", "x", "am", "pm", "req", "rps", "qps", "rpm", "t", "z",
];

static BY_NAME: LazyLock<FxHashMap<&str, Unit>> = LazyLock::new(|| {
    let named = |&(dimension, factor, slack, names): &(_, _, _, &'static str)| {
        names.split(' ').map(move |name| (name, Unit { dimension, factor, slack }))
    };
    UNITS.iter().flat_map(named).collect()
});

pub fn unit(word: &str) -> Option<Unit> {
    let singular = || BY_NAME.get(word.strip_suffix('s').filter(|rest| rest.len() > 1)?);
    BY_NAME.get(word).or_else(singular).copied()
}

/// The seconds in a unit of time.
pub fn period(word: &str) -> Option<f64> {
    unit(word).filter(|unit| unit.dimension == Time).map(|unit| unit.factor)
}

/// The unit of time that a word such as "daily" repeats in.
pub fn frequency(word: &str) -> Option<Unit> {
    unit(match word {
        "hourly" | "stündlich" => "hour",
        "daily" | "nightly" | "täglich" => "day",
        "weekly" | "wöchentlich" => "week",
        "fortnightly" | "biweekly" => "fortnight",
        "monthly" | "monatlich" => "month",
        "quarterly" => "quarter",
        "yearly" | "annual" | "annually" | "jährlich" => "year",
        _ => return None,
    })
}

pub fn knows(word: &str) -> bool {
    unit(word).is_some() || SUFFIXES.contains(&word)
}
