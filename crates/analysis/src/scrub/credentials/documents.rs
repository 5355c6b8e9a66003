//! Secrets in formats that take several lines or fields.

use super::value::{Among, secret_at};
use super::{Rule, Span, Start, ahead, behind, looks};
use crate::byte_set::ByteSet;

const BASE64: ByteSet = ByteSet::ALPHANUMERIC.and(b"+/=");
/// No more of one header or one manifest are read, so time stays linear.
const FIELDS: usize = 64;

pub fn rules() -> impl Iterator<Item = (&'static str, Rule)> {
    let phrases = ["passphrase", "mnemonic", "seed phrase", "recovery phrase"];
    let rules = [
        ("BEGIN ", Rule::One(private_key)),
        ("Private-Lines:", Rule::One(putty_key)),
        ("cookie", Rule::Several(cookies)),
        (" -b ", Rule::Several(cookies)),
        ("kind: Secret", Rule::Several(kubernetes_secret)),
        (":5432:", Rule::One(password_file_line)),
    ];
    rules.into_iter().chain(phrases.map(|keyword| (keyword, Rule::One(phrase))))
}

/// A PEM block, even if it is cut short, has its newlines escaped, or is quoted in a diff.
fn private_key(text: &str, begin: Span) -> Option<Span> {
    static LABEL: Start = Start::new(r"[A-Z0-9\x20]* PRIVATE\x20KEY (?:\x20BLOCK)? \x20? -{4,5}");
    static END: Start =
        Start::new(r"(?su:.){0,100}? END\x20 [A-Z0-9\x20]* KEY (?:\x20BLOCK)? \x20? -{4,5}");
    let body_end = end_of_lines(text, LABEL.end(text, begin.end)?)?;
    let dashes = behind(text, begin.start, 5).bytes().rev().take_while(|&byte| byte == b'-');
    Some(begin.start - dashes.count()..END.end(text, body_end).unwrap_or(body_end))
}

fn putty_key(text: &str, header: Span) -> Option<Span> {
    Some(header.start..end_of_lines(text, header.end)?)
}

/// Where the lines of Base64 after `from` end. Headers may come before them, and less between.
fn end_of_lines(text: &str, from: usize) -> Option<usize> {
    const HEADERS: usize = 160;
    const MARGIN: usize = 40;
    let mut end = None;
    let mut at = from;
    while at < end.map_or(from + HEADERS, |end| end + MARGIN).min(text.len()) {
        let length = text.as_bytes()[at..].iter().take_while(|&&byte| BASE64.has(byte)).count();
        if length >= 60 || (length >= 16 && looks::random(&text[at..at + length])) {
            end = Some(at + length);
        }
        at += length + 1;
    }
    end
}

/// The values in a `Cookie` header that are more than settings.
fn cookies(text: &str, header: Span) -> Option<Vec<Span>> {
    static FIRST: Start =
        Start::new(r#"[\\"'\]]{0,3} \x20? [:=,]? \x20? [\\"']{0,2} [\w.%-]{1,64} ="#);
    static NEXT: Start = Start::new(r"; \x20? [\w.%-]{1,64} =");
    static VALUE: Start = Start::new(r#"(?: "[\w%+/=.:|-]+" | [[:graph:]--[;,"'`\\]]* )"#);
    let mut secrets = Vec::new();
    let mut start = FIRST.end(text, header.end)?;
    for _ in 0..FIELDS {
        let value = &text[start..VALUE.end(text, start)?];
        let is_setting = !looks::mixed(value) && !looks::random(value);
        let is_domain = behind(text, start, 7).eq_ignore_ascii_case("domain=");
        let mut end = start + value.len();
        if value.len() >= 6 && !is_setting && !is_domain && !looks::placeholder(value) {
            while let Some(further) = VALUE.end(text, end).filter(|&further| further > end) {
                end = further;
            }
            secrets.push(start..end);
        }
        let Some(next) = NEXT.end(text, end) else { break };
        start = next;
    }
    Some(secrets)
}

/// Every value under `data`, whatever its name.
fn kubernetes_secret(text: &str, kind: Span) -> Option<Vec<Span>> {
    static DATA: Start =
        Start::new(r"\r?\n (?: [\w\x20] (?u:.*) \n )*? \x20* (?: data | stringData ) :");
    static NAME: Start = Start::new(r#"["']? \r?\n \x20+ [\w.-]+ : \x20"#);
    let mut secrets = Vec::new();
    let mut at = DATA.end(text, kind.end)?;
    for _ in 0..FIELDS {
        let Some(start) = NAME.end(text, at) else { break };
        secrets.extend(secret_at(text, start, Among::Words, |value| {
            value.text.len() > 2 && !looks::placeholder(value.text)
        }));
        let line = secrets.last().map_or(start, |secret: &Span| secret.end.max(start));
        at = line + ahead(text, line, Start::REACH).find(['\r', '\n']).unwrap_or(0);
    }
    Some(secrets)
}

/// A line of `.pgpass`: host, port, database, user and password.
fn password_file_line(text: &str, port: Span) -> Option<Span> {
    static NAMES: Start = Start::new(r"[A-Za-z_*][\w-]* : [\w.*-]+ :");
    secret_at(text, NAMES.end(text, port.end)?, Among::Words, |value| {
        !looks::placeholder(value.text)
    })
}

/// Words that are a secret together, and fill the rest of a line or a sentence.
fn phrase(text: &str, name: Span) -> Option<Span> {
    static SIGN: Start = Start::new(r#"["'*]{0,2} (?: \x20?[:=] | \x20is:? ) \** \s* ["']?"#);
    static WORDS: Start = Start::new(r"[a-z]{3,} (?: \x20 [a-z]{3,} ){3,23}");
    static END: Start = Start::new(r#"[."'\r\n] | $"#);
    let start = SIGN.end(text, name.end)?;
    let end = WORDS.end(text, start).filter(|&end| END.end(text, end).is_some())?;
    let is_sentence =
        text[start..end].split(' ').any(|word| matches!(word, "the" | "not" | "and" | "for"));
    (!is_sentence).then_some(start..end)
}
