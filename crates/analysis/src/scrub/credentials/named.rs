//! Values that are secret by the name that they are given.
//!
//! The looser the tie between a name and a value, the more the value has to look like a secret.

use itertools::Itertools;

use super::name::{Name, Noun, Suspicion};
use super::value::{Among, Value, secret_at};
use super::{Span, Start, behind, looks};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    /// As a shell sets a variable, or a command takes a flag.
    Set,
    /// As code and config files do it, where a bare word may be a type or a variable.
    Assigned,
    Said,
    /// Nothing of substance stands between them.
    Near,
}

/// What can lie between a name and its value.
static GAPS: [(Tie, Start); 6] = [
    (Tie::Set, Start::new("=")),
    // A type's annotation, an element of XML, or the second field of a pair of name and value.
    (
        Tie::Assigned,
        Start::new(
            r#"(?: :\x20? [&\w] [\w.\[\]|'<>?&\x20]{0,30} | \x20 (?i:string) | \[\d*\] ) \x20=\x20
               | > (?: <!\[CDATA\[ )? | </\w+> \s* < (?i: string | value ) >
               | [\\"']{0,2} ,? (?: \s | \\n )* [\\"']{0,2} (?i: (?: parameter | \w+: )? value )
                 [\\"']{0,2} \x20* [:=] \x20*"#,
        ),
    ),
    (
        Tie::Assigned,
        Start::new(
            r#"(?: %22 | &quot; | [\\"'`\])*]{0,4} )
               (?: \x20\( [\w\x20]{1,20} \) | \x20FOR\x20 [[:graph:]]+ | \x20 \#? \d )? [\x20\t]*
               (?: := | => | \?= | :- | [:=] | %3[AD] | (?u:：) | \x20 (?: -> | <- ) \x20 )
               (?:\*\*)? [\x20\t]* (?:\*\*)?"#,
        ),
    ),
    // What it is. A preposition or a relative clause leaves the noun the subject.
    (
        Tie::Said,
        Start::new(
            r#"[`*"']{0,2}
               (?: \x20 (?: for | of | on | in | to | from | that | which | I | you | we | they )
                   (?: \x20 [\w@.`'/-]+ ){1,5}? )??
               (?: (?: \x20 (?: is | was | are | (?: should | must | will ) \x20be
                              | ist | lautet | est | es | (?u:é|—) )
                     | (?: \x20 (?: instead | here | below ) )? : )
                   (?: \x20now )? :? \x20 (?: \w+ \x20/\x20 )?
                 | (?u: [是为為は는은] [:：]? ) \x20? ) \**"#,
        ),
    ),
    // What it has become.
    (
        Tie::Said,
        Start::new(
            r#"[`*"']{0,2} (?: \x20 (?: for | of | on | in ) (?: \x20 [\w@.`'/-]+ ){1,4}? )??
               \x20 (?: (?: is | was | has\x20been ) \x20 )? (?: (?: set | changed | reset ) \x20 )?
               to :? \x20 \**"#,
        ),
    ),
    // Punctuation, a wrapping call, a default, or a line break that a sign has announced.
    (
        Tie::Near,
        Start::new(
            r#"\r?\n | 's\x20 | \x20 (?: (?u:→) | \( [\w\x20]{1,20} \) ) \x20
               | (?: [\\"'`\])*]{1,4} ,? )?
               (?: (?: [:=|>\\{] | \x20is ) -? \x20* (?: \r?\n | \\n )+ (?: ```\w*\n )?
                 | process\.env\.\w+ | [A-Za-z_][\w.:]{0,30} \( | -b\x20 | --(?: body | secret-string )
                 | \. (?: fill | type | send_?[kK]eys | setValue ) \(
                 | \b (?: or | new | value | default | string | [bfru] ) \b
                 | [\x20\t:=(\[{|?*>-] ){1,24}"#,
        ),
    ),
];
/// The words of three letters or more with which one of those can begin.
const LEADING: [&str; 17] = [
    "for", "from", "that", "which", "you", "they", "was", "are", "has", "should", "must", "will",
    "ist", "est", "lautet", "value", "string",
];
static AFTER_FLAG: (Tie, Start) = (Tie::Set, Start::new(r"\x20+"));

pub fn secret(noun: Noun, text: &str, word: Span) -> Option<Span> {
    if noun != Noun::Password && is_in_plain_sentence(&text[word.end..]) {
        return None;
    }
    let name = Name::around(noun, text, word)?;
    let before = behind(text, name.end - name.text.len(), 1);
    let is_alone = name.is_in_capitals() && !before.ends_with(['?', '&', ';', ',']);
    let among = if is_alone { Among::Words } else { Among::Fields };
    let gaps = GAPS.iter().chain(name.text.starts_with('-').then_some(&AFTER_FLAG));
    let starts = gaps.filter_map(|(tie, gap)| Some((*tie, gap.end(text, name.end)?)));
    starts.dedup_by(|one, next| one.1 == next.1 && next.0 != Tie::Set).find_map(|(tie, at)| {
        secret_at(text, at, among, |value| is_secret(&name, tie, &text[name.end..at], value))
    })
}

/// Whether the noun ends a clause, or a word follows that leads to no value. That is so for most
/// nouns, and is far quicker to see than that no rule fits.
fn is_in_plain_sentence(rest: &str) -> bool {
    let Some(rest) = rest.strip_prefix(' ') else { return rest.starts_with(['.', ',', '/']) };
    let (word, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_lowercase).count());
    (3..12).contains(&word.len()) && after.starts_with([' ', '.', ',']) && !LEADING.contains(&word)
}

fn is_secret(name: &Name<'_>, tie: Tie, gap: &str, value: &Value<'_>) -> bool {
    static NO_VALUE: Start =
        Start::new(r"[:=] | --? [a-z][a-z-]* (?: = | $ ) | &? [a-z]+ \. [A-Z][A-Za-z]+ \{");
    static CELL_END: Start = Start::new(r"\x20* (?: \| | \r?\n | $ )");
    static NEXT_FIELD: Start = Start::new(r"[A-Za-z_][\w-]{0,30} [:=] (?u:[^=])");
    static KEY: Start = Start::new(r"[\w+/=.:~-]+ $");
    let text = value.text;
    let is_variable = tie == Tie::Set && name.is_in_capitals();
    let is_literal = value.is_quoted || is_variable;
    let is_suspect = match (name.suspicion, tie) {
        _ if text.len() < 4 => false,
        (_, Tie::Near) if !value.is_quoted && NEXT_FIELD.fits(text) => false,
        (Suspicion::AnyLiteral, Tie::Near) if matches!(gap, " " | "\t" | "'s ") => {
            (value.is_quoted && name.is_in_capitals()) || is_strong_password(text)
        }
        (Suspicion::AnyLiteral, Tie::Near) if value.is_quoted => is_strong_password(text),
        (_, Tie::Near) if name.is_one_word() && looks::commit_hash(text) => false,
        // It fills the next cell of a table, or the line under a label.
        (Suspicion::AnyLiteral, Tie::Near)
            if gap.contains([':', '|']) && CELL_END.fits(value.rest) && looks::chosen(text) =>
        {
            true
        }
        (_, Tie::Near) => text.len() >= 16 && KEY.fits(text) && is_random(name, text),
        (Suspicion::AnyLiteral, _) => is_password(tie, value),
        (Suspicion::LongLiteral, _) if text.len() < 6 || text.contains(' ') => false,
        (Suspicion::LongLiteral, _) if is_literal && tie != Tie::Said && !name.is_one_word() => {
            true
        }
        (Suspicion::LongLiteral, _) => is_random(name, text) || is_chosen(name, tie, text),
        (Suspicion::OnlyRandom, _) => is_random(name, text),
    };
    is_suspect
        && !looks::placeholder(text)
        && !looks::ordinary(text)
        && (value.is_quoted || !NO_VALUE.fits(text))
        && (is_literal || !looks::code(text))
}

fn is_password(tie: Tie, value: &Value<'_>) -> bool {
    static LINE_END: Start =
        Start::new(r"\x20* (?: \r?\n | \\n | \# | </ | (?u:[^\x00-\u{2E7F}]) | $ )");
    static SENTENCE_END: Start = Start::new(r"(?: \*\* )? (?: [.,;] | (?u:[。，]) | \r?\n | $ )");
    let text = value.text;
    if text.contains(' ') {
        // The label of a form, or a message about it.
        return !text.to_ascii_lowercase().contains("password");
    }
    let stands_alone = match tie {
        Tie::Said => SENTENCE_END.fits(value.rest),
        _ => LINE_END.fits(value.rest),
    };
    let is_plainly_one = value.is_quoted || tie == Tie::Set || stands_alone;
    is_plainly_one || looks::has_digit(text) || looks::mixed(text) || looks::random(text)
}

fn is_strong_password(text: &str) -> bool {
    text.len() >= 6 && !text.contains(' ') && (looks::mixed(text) || looks::random(text))
}

/// A secret that a person made up, and that is not the name of a variable or a test.
fn is_chosen(name: &Name<'_>, tie: Tie, text: &str) -> bool {
    let is_name = text.contains(['_', '.']) || name.text == "PASS";
    looks::mixed(text) && (tie == Tie::Set || (text.len() >= 7 && !is_name))
}

fn is_random(name: &Name<'_>, text: &str) -> bool {
    // Under a bare `key`, a UUID is an id.
    let is_id = name.text.eq_ignore_ascii_case("key") && looks::uuid(text);
    // That is the address of a blockchain's token. Its keys are longer.
    let is_id = is_id || text.strip_prefix("0x").is_some_and(looks::commit_hash);
    let shortest = if looks::has_digit(text) { 12 } else { 16 };
    text.len() >= shortest && !text.contains(' ') && looks::random(text) && !is_id
}
