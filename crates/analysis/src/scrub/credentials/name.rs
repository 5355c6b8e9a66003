//! What a name such as `DB_PASSWORD_PROD` or `cacheKey` says about its value.

use super::{Rule, Span, Start, ahead, behind, looks, starts_word};
use crate::byte_set::ByteSet;

const LETTERS: ByteSet = ByteSet::ALPHANUMERIC.and(b"_-");
const LONGEST: usize = 48;

/// After the noun, these make it the name of something about a secret.
static ABOUT: Start = Start::new(
    r"(?i: id | ids | name | names | file | files | path | dir | url | uri | endpoint | host | arn
      | ref | length | len | size | count | limit | budget | usage | type | kind | format
      | algorithm | alg | hash | digest | sha | fingerprint | header | field | label | prompt
      | prefix | suffix | env | var | version | expiry | expires | expiration | ttl | timeout | at
      | policy | pattern | regex | alias | address | mint | store | provider | method | mode | error
      | stdin | command | rate ) $",
);
/// Before `key` or `token`, these make it one that grants access.
static GRANTING: Start = Start::new(
    r"(?i: api | access | secret | private | priv | signing | encryption | master | auth | account
      | license | licence | subscription | app | client | admin | consumer | shared | refresh
      | bearer | bot | session ) $",
);
/// And these make it one that only picks something out.
static SELECTING: Start = Start::new(
    r"(?i: cache | idempotency | dedup | primary | foreign | partition | sort | row | object
      | bucket | s3 | public | pub | publishable | host | gpg | pgp | issue | project | lookup
      | index | unique | map | record | lock | storage | trace | page | next | continuation
      | pagination | cursor | sync | cancellation | first | second | final | render
      | single | multi ) $",
);

/// The word in a name that speaks of a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Noun {
    Password,
    /// Short for a password, and also something else.
    Pass,
    Secret,
    Key,
    Token,
    /// It sometimes names a secret.
    Other,
}

const NOUNS: [(Noun, &str); 6] = [
    (
        Noun::Password,
        "password,passwd,passphrase,passcode,requirepass,masterauth,storepass,keypass,sshpass,\
         rootpw,bindpw,passwort,kennwort,wachtwoord,mot de passe,contraseña,senha,hasło,lösenord,şifre,\
         пароль,Пароль,密码,密碼,パスワード,비밀번호",
    ),
    (Noun::Pass, "pass,pwd,_pw,-pw,psk"),
    (Noun::Secret, "secret,credential,credentials,creds,密钥,令牌"),
    (Noun::Key, "key"),
    (Noun::Token, "token"),
    (
        Noun::Other,
        "auth,_pat,salt,pepper,hmac,jwt,_cookie,sessid,sessionid,connect.sid,_seed,access_code,\
         access code,unseal,clave,clave api,chave,clé,clé api,schlüssel,токен,ключ,キー,トークン",
    ),
];

pub fn rules() -> impl Iterator<Item = (&'static str, Rule)> {
    let spelt = |(noun, words): (Noun, &'static str)| {
        words.split(',').map(move |word| (word, Rule::Named(noun)))
    };
    NOUNS.into_iter().flat_map(spelt)
}

/// How little it takes for a value under a name to count as a secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Suspicion {
    /// People choose words as passwords, so any literal does.
    AnyLiteral,
    LongLiteral,
    OnlyRandom,
}

pub struct Name<'t> {
    pub text: &'t str,
    pub end: usize,
    pub suspicion: Suspicion,
}

impl<'t> Name<'t> {
    /// The name around a noun. `None` if its value is no secret.
    pub fn around(noun: Noun, text: &'t str, word: Span) -> Option<Self> {
        let is_letter = |byte: &u8| LETTERS.has(*byte);
        let after = ahead(text, word.end, LONGEST);
        let suffix = &after[..after.bytes().take_while(is_letter).count()];
        let is_plural = suffix.eq_ignore_ascii_case("s");
        if runs_on(&text[word.clone()], suffix) && !is_plural {
            return None;
        }
        let before = behind(text, word.start, LONGEST);
        let start = word.start - before.bytes().rev().take_while(is_letter).count();
        let end = word.end + suffix.len();
        let name = Self { text: &text[start..end], end, suspicion: Suspicion::OnlyRandom };

        if looks::words(&text[word.start..end])
            .skip(1)
            .flat_map(str::from_utf8)
            .any(|word| ABOUT.fits(word))
        {
            return None;
        }
        // In a sentence, a space parts the noun from its qualifier.
        let joined = before.strip_suffix([' ', '_', '-', '.']).unwrap_or(before);
        let qualifier = last_word(joined);
        let follows = |list: &Start| list.fits(qualifier);
        let is_bare = starts_word(text, word.start) && start == word.start;

        let suspicion = match noun {
            Noun::Pass | Noun::Key | Noun::Token if follows(&SELECTING) => return None,
            Noun::Pass if name.text.to_ascii_lowercase().ends_with("bypass") => return None,
            _ if is_plural => Suspicion::OnlyRandom,
            Noun::Pass if is_bare => Suspicion::LongLiteral,
            Noun::Password | Noun::Pass if suffix.len() > 1 && !name.is_in_capitals() => {
                Suspicion::LongLiteral
            }
            Noun::Password | Noun::Pass => Suspicion::AnyLiteral,
            _ if suffix.len() > 1 && !name.is_in_capitals() => Suspicion::OnlyRandom,
            Noun::Secret => Suspicion::LongLiteral,
            Noun::Key | Noun::Token if follows(&GRANTING) => Suspicion::LongLiteral,
            Noun::Token if name.is_in_capitals() => Suspicion::LongLiteral,
            Noun::Key | Noun::Token | Noun::Other => Suspicion::OnlyRandom,
        };
        Some(Self { suspicion, ..name })
    }

    /// As the variables of an environment are.
    pub fn is_in_capitals(&self) -> bool {
        !self.text.contains(char::is_lowercase)
    }

    /// Whether it could be a word of a sentence.
    pub fn is_one_word(&self) -> bool {
        looks::words(self.text).count() <= 1
            && !self.text.starts_with('-')
            && !self.is_in_capitals()
    }
}

/// The word that a text ends in, as `Api` in `myApi`. Empty if it ends in something else.
fn last_word(text: &str) -> &str {
    let run =
        text.rsplit(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or_default();
    let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
    run.as_bytes().windows(2).rposition(is_hump).map_or(run, |at| &run[at + 1..])
}

/// Whether the noun is only the start of a word, as in `keyboard`.
fn runs_on(noun: &str, suffix: &str) -> bool {
    match (noun.bytes().last(), suffix.bytes().next()) {
        (Some(b'a'..=b'z'), Some(next)) => next.is_ascii_lowercase(),
        (Some(b'A'..=b'Z'), Some(next)) => next.is_ascii_alphabetic(),
        _ => false,
    }
}
