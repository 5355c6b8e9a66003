//! What a value looks like: drawn at random, chosen by a person, or no secret at all.

use itertools::Itertools;

use super::Start;

/// A run of letters and digits that is this long, and is not made of words, was drawn at random.
const RANDOM_RUN: usize = 12;
const LONGER_THAN_WORDS: usize = 20;

/// What stands where a password could, in code and in sentences about passwords.
static NO_PASSWORD: Start = Start::new(
    r"(?i: true | false | null | none | undefined | empty | blank | string | text | bytes
      | secretstr | optional | mandatory | varchar | value | flag | option | argument | parameter
      | field | prompt | input | stdin | wrong | incorrect | invalid | valid | correct | right
      | fine | weak | strong | secure | insecure | safe | short | long | same | different | unknown
      | known | necessary | present | absent | hidden | visible | secret | private | public | random
      | sent | shown | kept | lost | stolen | forgotten | given | written | here | there | below
      | above | that | this | what | where | when | then | with | from | into | instead | again
      | later | please | only | also | still | plaintext | login | reset | base64 | sha256 | sha512
      | argon2 | argon2id | pbkdf2 | oauth2 ) $",
);

pub fn random(value: &str) -> bool {
    let is_random = |run: &str| run.len() >= RANDOM_RUN && has_letter(run) && !wordy(run);
    // Some keys come in short groups, as a UUID does.
    let is_restless = || value.len() >= 16 && has_digit(value) && turns(value) * 4 >= value.len();
    runs(value).any(is_random) || is_restless()
}

/// Whether what follows an issuer's prefix is a key, and not the rest of a name.
pub fn issued(body: &str) -> bool {
    runs(body).any(|run| run.len() >= LONGER_THAN_WORDS && words(run).count() == 1) || random(body)
}

/// Letters with digits or signs, as a rule for passwords would have it.
pub fn mixed(value: &str) -> bool {
    let has_sign = value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+']);
    has_letter(value) && (has_digit(value) || has_sign)
}

/// A password that a person made up to satisfy such a rule, and not a path, a version or a name.
pub fn chosen(value: &str) -> bool {
    value.len() >= 7 && mixed(value) && has_digit(value) && !value.contains([' ', '/', '.', '_'])
}

/// A variable, a template's slot, an elision, a mask, or a path or an address to find it at.
pub fn placeholder(value: &str) -> bool {
    static FORM: Start = Start::new(
        r"(?: \$ (?: [A-Z_][A-Z0-9_]* | [a-z_][A-Za-z_]* | \d ) | [%@] [A-Za-z_]+ [%@] | %[sv]
            | [<{\[] [\w.\x20-]* [>}\]]? | (?u:[*•xX.…_-])+
            | (?: [A-Z]+ _ )+ (?: KEY | TOKEN | SECRET | PASSWORD ) ) $
          | \\? \$ [{(] | \{\{ | \#\{ | <% | %\( | (?i: \$env: | your [_\x20-] ) | [au]rn: | \w+ ://
          | (?: ~ | \.\.? | /[A-Z]?[a-z]{2,} ) / | [A-Z]:\\",
    );
    let is_elided = value.contains("REDACTED") || value.contains("...") || value.contains('…');
    is_elided || FORM.fits(value)
}

/// An expression that gives the secret, where no quotation marks make it a literal.
pub fn code(value: &str) -> bool {
    static EXPRESSION: Start = Start::new(
        r#"[&*!(\[{]* [A-Za-z_]\w* (?: (?: \??\. | :: | -> ) [A-Za-z_]\w* )*
             (?: !? [(\[<] (?: [A-Za-z_&*"'`)\]] | \d+ [)\]] | $ ) )
          | [&*!(\[{]* [A-Za-z_]\w* (?: (?: \??\. | :: | -> ) [A-Za-z_]+ \d? )+ !? $
          | [&*] [a-z_]+ $ | (?: Uint | Int ) \d+ Array
          | [A-Za-z_]* (?i: pass | pwd ) [A-Za-z_]* $ | [A-Z]+ (?: _[A-Z]+ )+ $"#,
    );
    EXPRESSION.fits(value) && !random(value)
}

/// A word that says something about a password.
pub fn ordinary(value: &str) -> bool {
    let is_inflected = ["ed", "ing", "ly", "ble", "ive"].iter().any(|end| value.ends_with(end));
    (is_inflected && value.bytes().all(|byte| byte.is_ascii_lowercase())) || NO_PASSWORD.fits(value)
}

pub fn commit_hash(value: &str) -> bool {
    value.len() == 40 && value.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

/// Whether a part of a regular expression stands for one text.
pub fn spelt_out(part: &str) -> bool {
    let has_structure = part.contains(['\\', '(', ')', '[', ']', '{', '}', '|']);
    !has_structure && (!part.contains(['*', '+', '?', '^', '$']) || random(part))
}

/// The words and numbers of a name, in any of the usual ways to join them.
pub fn words(name: &str) -> impl Iterator<Item = &[u8]> {
    runs(name).flat_map(|run| run.as_bytes().chunk_by(|&one, &next| !is_turn(one, next)))
}

/// Whether a run could be a name in a program, such as `encryptedKeyBase64`.
fn wordy(run: &str) -> bool {
    let is_vowel = |byte: &u8| b"aeiouy".contains(&byte.to_ascii_lowercase());
    let is_sayable = |word: &&[u8]| {
        let is_hexadecimal = word.len() > 4 && word.iter().all(u8::is_ascii_hexdigit);
        let has_vowels = word.iter().filter(|byte| is_vowel(byte)).count() * 6 >= word.len()
            && word.split(is_vowel).all(|consonants| consonants.len() <= 4);
        (2..LONGER_THAN_WORDS).contains(&word.len()) && has_vowels && !is_hexadecimal
    };
    let numbers = words(run).filter(|word| word[0].is_ascii_digit()).count();
    let said: usize = words(run).map(without_acronym).filter(is_sayable).map(<[u8]>::len).sum();
    let acronyms = words(run)
        .filter(|word| word.iter().take_while(|it| it.is_ascii_uppercase()).count() > 1)
        .count();
    numbers <= 1 && acronyms <= 1 && said * 4 >= run.len() * 3
}

/// `Stream`, of `RPCStream`.
fn without_acronym(word: &[u8]) -> &[u8] {
    let first_small = word.iter().position(u8::is_ascii_lowercase);
    &word[first_small.unwrap_or(0).saturating_sub(1)..]
}

fn runs(value: &str) -> impl Iterator<Item = &str> {
    value.split(|letter: char| !letter.is_ascii_alphanumeric())
}

fn turns(value: &str) -> usize {
    let pairs = runs(value).flat_map(|run| run.bytes().tuple_windows());
    pairs.filter(|&(one, next)| is_turn(one, next)).count()
}

/// Whether a new word begins between two letters or digits.
fn is_turn(one: u8, next: u8) -> bool {
    one.is_ascii_digit() != next.is_ascii_digit()
        || (one.is_ascii_lowercase() && next.is_ascii_uppercase())
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

fn has_letter(value: &str) -> bool {
    value.chars().any(char::is_alphabetic)
}
