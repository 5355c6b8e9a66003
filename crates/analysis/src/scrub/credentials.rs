//! Finds credential-shaped strings in text.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::{Captures, Regex};

const MASK: &str = "[REDACTED]";
const LONGER_THAN_WORDS: usize = 20;

/// Keys that their issuers mark with a prefix. `\w`, `\s` and `\b` mean ASCII in this file.
const ISSUED: &str = r"(?<secret>
    (?: gh[pousr]_[A-Za-z0-9]{20} | github_pat_\w{20} | gl(?:pat|rt|dt|ptt)-[\w-]{20}
      | AIza[\w-]{30} | ya29\.[\w-]{20} | GOCSPX-[\w-]{20}
      | xox[abeprs]-[0-9][\w-]{10} | xapp-[0-9][\w-]{10}
      | [sr]k_(?:live|test)_[A-Za-z0-9]{16} | whsec_[A-Za-z0-9+/]{20}[\w+/=]*
      | pypi-Ag[\w-]{30} | do[opr]_v1_[0-9a-f]{32} | shp(?:at|ca|pa|ss)_[0-9a-f]{32}
      | AGE-SECRET-KEY-1\w{20} | SG\.[\w-]{20,}\.[\w-]{20}
      | eyJ[\w-]{8,}\.[\w-]{8,}\.(?:[\w.-]*[\w-])?
      | \b (?: (?:AKIA|ASIA)[A-Z0-9]{16} | hvs\.[\w-]{24} | dapi[0-9a-f]{32} | lsv2_[ps][tk]_\w{30}
             | (?:hf|gsk|npm|r8|lin_api|ntn)_[A-Za-z0-9]{30} | (?:xai|pplx|tvly)-[A-Za-z0-9]{30} )
    ) [\w-]* )";

/// `sk-` also starts ordinary names, so what follows it has to look drawn at random.
const MODEL_KEY: &str = r"(?:\b|\\[nrt]) (?<secret> sk-[\w-]{20,} )";

const WEBHOOK: &str = r"(?: hooks\.slack\.com/services/ | discord(?:app)?\.com/api/webhooks/ )
    (?<secret> [\w/-]{20,} )";

const URL_PASSWORD: &str =
    r#":// [[:graph:]--[:/?\#"'`]]* : (?<secret> [[:graph:]--[/"'`]]+ ) @ [\w\[$]"#;

const CURL_PASSWORD: &str = r#"\bcurl\x20 (?:[[:print:]--[|;&]]*?\x20)?? (?:-u|--user) [\x20=] ["']?
    [\w.@-]* : (?<secret> [[:graph:]--["'`]]+ )"#;

const BEARER: &str = r"\b (?i:bearer) \x20+ (?<secret> [\w~+/-] [\w.~+/-]{10,} [\w~+/-] =* )";

const AUTHORIZATION: &str = r#"(?i: authorization \\?["']? \x20* [:=] \x20* \\?["']?
    (?:basic|bearer|token|bot) ) \x20+ (?<secret> [\w~+/-] [\w.~+/-]{6,} [\w~+/-] =* )"#;

const PASSWORD_NAME: &str = "(?i: passw(?:or)?d | passphrase | _pwd | _pass )";
const SECRET_NAME: &str = r"(?i: secret | token | credentials? | [?&]sig(?:nature)? | [?&]key
    | (?:api|access|account|secret|private|signing|encryption|master|auth) [_\x20-]? key )";

/// A way to write a credential, and a test of each match that a pattern cannot express.
struct Shape {
    pattern: Regex,
    holds: fn(&Captures<'_>) -> bool,
}

struct Shapes {
    /// Those that mark a credential whatever stands around it.
    distinctive: Vec<Shape>,
    /// Those known by their place.
    contextual: Vec<Shape>,
    /// All of them as one automaton, which clears most text in a single pass.
    any: Regex,
}

static SHAPES: LazyLock<Shapes> = LazyLock::new(|| {
    let distinctive = vec![
        Shape::new(&private_key(), |_| true),
        Shape::new(ISSUED, |_| true),
        Shape::new(MODEL_KEY, |found| is_model_key(secret(found))),
        Shape::new(WEBHOOK, |_| true),
    ];
    let contextual = vec![
        Shape::new(URL_PASSWORD, |found| !is_placeholder(secret(found))),
        Shape::new(CURL_PASSWORD, |found| !is_placeholder(secret(found))),
        Shape::new(AUTHORIZATION, |found| !is_word_or_variable(secret(found))),
        Shape::new(BEARER, |found| looks_random(secret(found))),
        Shape::new(&assignment(PASSWORD_NAME), is_password),
        Shape::new(&assignment(SECRET_NAME), |found| looks_random(secret(found))),
    ];
    // Names of groups cannot repeat in one pattern.
    let group = compile(r"\(\?<\w+>");
    let patterns = distinctive.iter().chain(&contextual).map(|shape| shape.pattern.as_str());
    let any = compile(&patterns.map(|pattern| group.replace_all(pattern, "(?:")).join("|"));
    Shapes { distinctive, contextual, any }
});

/// `text` with each credential replaced by a mask.
pub fn mask(text: &str) -> Cow<'_, str> {
    if !SHAPES.any.is_match(text) {
        return text.into();
    }
    mask_shapes(text, SHAPES.distinctive.iter().chain(&SHAPES.contextual), MASK)
}

/// A regular expression with each issued key replaced by a pattern for its mask.
pub fn mask_in_pattern(pattern: &str) -> Cow<'_, str> {
    mask_shapes(pattern, &SHAPES.distinctive, &regex::escape(MASK))
}

fn mask_shapes<'t, 's>(
    text: &'t str,
    shapes: impl IntoIterator<Item = &'s Shape>,
    mask: &str,
) -> Cow<'t, str> {
    shapes
        .into_iter()
        .fold(text.into(), |text, shape| shape.masked(&text, mask).map_or(text, Cow::Owned))
}

impl Shape {
    fn new(pattern: &str, holds: fn(&Captures<'_>) -> bool) -> Self {
        Self { pattern: compile(pattern), holds }
    }

    /// `None` if `text` holds nothing of this shape.
    fn masked(&self, text: &str, mask: &str) -> Option<String> {
        let (mut masked, mut copied) = (String::new(), 0);
        let matches = self.pattern.captures_iter(text).filter(self.holds);
        for secret in matches.filter_map(|found| secret_span(&found)) {
            masked.extend([&text[copied..secret.start()], mask]);
            copied = secret.end();
        }
        (copied > 0).then(|| masked + &text[copied..])
    }
}

fn compile(pattern: &str) -> Regex {
    Regex::new(&format!("(?x-u:{pattern})")).expect("a literal pattern")
}

/// A PEM block, even if it is cut short, quoted line by line or has its newlines escaped.
fn private_key() -> String {
    let label = r"[A-Z0-9\x20]* PRIVATE\x20KEY (?:\x20BLOCK)? -----";
    let gap = r#"(?: [\s"',>] | \\+[nr] )*"#;
    let header = r"(?:Proc-Type|DEK-Info|Version|Comment): [\w\x20.,-]*";
    let base64 = "[A-Za-z0-9+/=]";
    format!(
        r"(?<secret> -----BEGIN {label} (?: {gap} {header} )*
          (?: (?: {gap} {base64}+ )+ {gap} -----END {label} | (?: {gap} {base64}{{20,}} )+ ) )"
    )
}

/// A value given to `name`: as `name=value`, as `"name": "value"` or as `--name value`.
fn assignment(name: &str) -> String {
    format!(
        r#"(?: {name} \\?["'`]? (?<sign> \x20* (?: := | => | [:=] ) \x20* ) | --[\w-]* {name} \x20 )
           (?: \\?["'`] (?<quoted> (?u:[^"'`\\\n])+ ) \\?["'`]
             | \\?["'`]? (?<secret> (?u:[^\s"'`\\,;&)\]}}=]) (?u:[^\s"'`\\,;&)\]}}])* ) )"#
    )
}

fn secret_span<'t>(found: &Captures<'t>) -> Option<regex::Match<'t>> {
    found.name("secret").or_else(|| found.name("quoted"))
}

fn secret<'t>(found: &Captures<'t>) -> &'t str {
    secret_span(found).map_or("", |secret| secret.as_str())
}

/// A variable, a template's slot, an elision or a mask.
fn is_placeholder(value: &str) -> bool {
    value.starts_with(['$', '<', '{', '[', '(', '*', '…'])
        || value.contains("REDACTED")
        || value.contains("...")
        || matches!(value, "%s" | "%v")
}

fn is_word_or_variable(value: &str) -> bool {
    (value.len() < LONGER_THAN_WORDS && value.bytes().all(|byte| byte.is_ascii_lowercase()))
        || value.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_')
}

fn is_model_key(key: &str) -> bool {
    key.split(['-', '_']).any(|part| part.len() >= LONGER_THAN_WORDS) || looks_random(key)
}

/// Letters with digits, or many letters that are not cased the way a name's are.
fn looks_random(value: &str) -> bool {
    let is_code = value.contains(['(', '[', '{', '<', ' ']) || value.contains("://");
    if value.len() < 8 || is_code || !value.is_ascii() || is_placeholder(value) {
        return false;
    }
    let turns = value.bytes().tuple_windows();
    let turns = turns.filter(|(a, b)| a.is_ascii_lowercase() && b.is_ascii_uppercase()).count();
    let is_one_word = turns == 0 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let has = |test: fn(&u8) -> bool| value.as_bytes().iter().any(test);
    (has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic))
        || (value.len() >= LONGER_THAN_WORDS && (turns * 6 >= value.len() || is_one_word))
}

/// People choose words as passwords, so any literal counts: a value in quotes, or one that is set
/// the way a shell sets it. Elsewhere a word is more likely a type, a variable or a sentence.
fn is_password(found: &Captures<'_>) -> bool {
    let value = secret(found);
    let is_literal = found.name("quoted").is_some()
        || found.name("sign").is_some_and(|sign| sign.as_str() == "=" && !value.contains('('));
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit()) && !value.contains('(');
    let is_keyword =
        ["true", "false", "null", "none"].iter().any(|word| value.eq_ignore_ascii_case(word));
    let is_possible = value.len() >= 4 && !is_keyword && !is_placeholder(value);
    (is_possible && (is_literal || has_digit)) || looks_random(value)
}
