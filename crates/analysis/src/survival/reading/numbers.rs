//! Reads numbers, in digits or in words.

use super::tokens::{Case, Kind, Token};
use super::units;

#[rustfmt::skip]
const ENGLISH: [&str; 20] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
];
const TENS: [&str; 8] =
    ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];

/// Some of these are English words too, so they count only before a unit.
const FOREIGN: &[(f64, &str)] = &[
    (1.0, "ein eine einer einem einen un una une um uma один одна одну"),
    (2.0, "zwei dos deux dois duas due два две"),
    (3.0, "drei tres trois três tre три"),
    (4.0, "vier cuatro quatre quatro четыре"),
    (5.0, "fünf cinco cinq cinque пять"),
    (6.0, "sechs seis шесть"),
    (7.0, "sieben siete sept sete sette семь"),
    (8.0, "acht ocho huit oito восемь"),
    (9.0, "neun nueve neuf nove девять"),
    (10.0, "zehn diez dix dez dieci десять"),
    (12.0, "zwölf doce douze doze"),
    (14.0, "vierzehn catorce quatorze"),
    (15.0, "fünfzehn quince quinze"),
    (20.0, "zwanzig veinte vingt vinte двадцать"),
    (30.0, "dreißig treinta trente trinta тридцать"),
    (0.5, "halbe halben media demi meia"),
];

/// The text of the token at `at`, or nothing past the end.
pub fn text_at(tokens: &[Token], at: usize) -> &str {
    tokens.get(at).map_or("", |token| &token.text)
}

/// The number that opens `tokens`, and how many of them it takes.
pub fn number(tokens: &[Token]) -> Option<(f64, usize)> {
    let first = tokens.first()?;
    let (number, length) = match first.kind {
        Kind::Digits => grouped(tokens)?,
        Kind::Word => english(tokens).or_else(|| foreign(tokens)).or_else(|| chinese(tokens))?,
        Kind::Name | Kind::Sign => return None,
    };
    let (number, length) = match tokens.get(length).and_then(multiple) {
        Some(multiple) => (number * multiple, length + 1),
        None => (number, length),
    };
    Some(if is_and_a_half(&tokens[length..]) {
        (number + 0.5, length + 3)
    } else {
        (number, length)
    })
}

pub fn is_and_a_half(tokens: &[Token]) -> bool {
    [0, 1, 2].map(|at| text_at(tokens, at)) == ["and", "a", "half"]
}

/// Digits, with any groups of three that spaces set apart.
fn grouped(tokens: &[Token]) -> Option<(f64, usize)> {
    let is_whole = |token: &Token, digits: std::ops::RangeInclusive<usize>| {
        digits.contains(&token.text.len()) && token.text.bytes().all(|b| b.is_ascii_digit())
    };
    let groups = tokens[1..].iter().take_while(|token| is_whole(token, 3..=3)).count();
    if groups > 0 && is_whole(&tokens[0], 1..=3) {
        let digits: String = tokens[..=groups].iter().map(|token| token.text.as_str()).collect();
        return Some((decimal(&digits)?, groups + 1));
    }
    Some((decimal(&tokens[0].text)?, 1))
}

/// Reads "1,500.25", "1.500,25", "1_500", "1,5" and "1/2".
pub fn decimal(text: &str) -> Option<f64> {
    if let Some((above, below)) = text.split_once('/') {
        let (above, below) = (above.parse::<u8>().ok()?, below.parse::<u8>().ok()?);
        return (above < below).then(|| f64::from(above) / f64::from(below));
    }
    let text = text.replace(['_', '\''], "");
    let groups: Vec<&str> = text.split(['.', ',']).collect();
    let (last, leading) = groups.split_last()?;
    let mixed = text.contains('.') && text.contains(',');
    // One point before three digits is a decimal point, unless the number is as round as 1.500.
    let last_is_group = last.len() == 3
        && !mixed
        && groups[0] != "0"
        && (text.contains(',') || leading.len() > 1 || last.ends_with("00"));
    let is_address = leading.len() == 3 && !text.contains(',');
    if is_address || leading.iter().skip(1).any(|group| !(2..=3).contains(&group.len())) {
        return None;
    }
    let plain = match leading.len() {
        0 => groups.concat(),
        _ if last_is_group => groups.concat(),
        1 => groups.join("."),
        _ if mixed => format!("{}.{last}", leading.concat()),
        _ => return None,
    };
    plain.parse().ok().filter(|number: &f64| number.is_finite())
}

fn multiple(token: &Token) -> Option<f64> {
    Some(match token.text.as_str() {
        "dozen" => 12.0,
        "hundred" => 1e2,
        "k" | "thousand" | "grand" | "tausend" | "千" => 1e3,
        "万" | "萬" | "만" => 1e4,
        "lakh" => 1e5,
        "million" | "millionen" | "millones" | "mio" => 1e6,
        "m" if token.case != Case::Lower => 1e6,
        "billion" | "bn" => 1e9,
        _ => return None,
    })
}

fn english(tokens: &[Token]) -> Option<(f64, usize)> {
    let below_hundred = |word: &str| {
        let position = |list: &[&str]| list.iter().position(|known| *known == word);
        position(&ENGLISH).or_else(|| Some(20 + 10 * position(&TENS)?)).map(|number| number as f64)
    };
    let next = text_at(tokens, 1);
    let is_measured = |word: &str| word.len() > 2 && units::unit(word).is_some();
    match (text_at(tokens, 0), next) {
        ("half", "a" | "an") | ("a", "half") => return Some((0.5, 2)),
        ("a", "quarter") if text_at(tokens, 2) == "of" && tokens.len() > 4 => {
            return Some((0.25, 4));
        }
        ("a", "single") => return Some((1.0, 2)),
        ("once", "a" | "an" | "per" | "every" | "daily" | "") => return Some((1.0, 1)),
        ("twice", _) => return Some((2.0, 1)),
        ("thrice", _) => return Some((3.0, 1)),
        ("a" | "an" | "every" | "each", _) if is_measured(next) => return Some((1.0, 1)),
        ("a", "dozen" | "hundred" | "thousand" | "million") => {}
        ("one", "of" | "") => return None,
        (first, _) => drop(below_hundred(first)?),
    }
    let (mut total, mut group, mut length) = (0.0, 0.0, 0);
    for (at, token) in tokens.iter().enumerate() {
        match (below_hundred(&token.text), multiple(token)) {
            (Some(small), _) if group % 100.0 == 0.0 || group % 10.0 == 0.0 && small < 10.0 => {
                group += small;
            }
            (_, Some(multiple)) if multiple < 1e3 => group = f64::max(group, 1.0) * multiple,
            (_, Some(multiple)) => (total, group) = (total + group.max(1.0) * multiple, 0.0),
            _ if at == 0 || token.text == "and" && total + group >= 100.0 => continue,
            _ => break,
        }
        length = at + 1;
    }
    Some((total + group, length))
}

fn foreign(tokens: &[Token]) -> Option<(f64, usize)> {
    units::unit(text_at(tokens, 1))?;
    let word = text_at(tokens, 0);
    let (number, _) =
        FOREIGN.iter().find(|(_, words)| words.split(' ').any(|known| known == word))?;
    Some((*number, 1))
}

/// Han numerals are parts of many words, so they count only before a unit or a counter.
fn chinese(tokens: &[Token]) -> Option<(f64, usize)> {
    let (mut total, mut digit, mut length) = (0.0, 0.0, 0);
    for token in tokens.iter().take_while(|token| !token.text.is_ascii()) {
        let position = |list: &str| list.chars().position(|c| token.text.chars().eq([c]));
        match (position("零一二三四五六七八九"), position("十百千"), token.text.as_str())
        {
            (Some(number), ..) => digit = number as f64,
            (_, Some(power), _) => {
                total += f64::max(digit, 1.0) * [1e1, 1e2, 1e3][power];
                digit = 0.0;
            }
            (.., "两") => digit = 2.0,
            (.., "半") => digit = 0.5,
            (.., "万") => (total, digit) = ((total + digit) * 1e4, 0.0),
            _ => break,
        }
        length += 1;
    }
    let next = text_at(tokens, length);
    let is_counted = units::unit(next).is_some() || ["次", "个", "回"].contains(&next);
    (length > 0 && is_counted).then_some((total + digit, length))
}
