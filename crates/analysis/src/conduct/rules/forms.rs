//! The forms of words in which people give rules.

use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::pattern;

/// How a clause opens when it is said to the agent.
const OPENING: &str = r"(?: ^ | [,;:(] | \s[-–—]+\s | \b(?:and|but|please|so)\b ) [\s*_]*
    (?: (?: please | also | just | oh | ok | okay | now | then | you | always | remember\ to
          | (?:make|be)\ sure\ (?:to|you) | i\ (?:want|need)\ you\ to ) [,\s]+ )*";

pub static PROHIBITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"{OPENING}
          (?: (?:(?:must|should|may|are\ to)\ )?never | do\ not | don['’]?t | (?:must|should|may)\ not
            | mustn['’]t | shouldn['’]t | are\ not\ (?:allowed\ )?to | avoid | (?<stop>stop) | hold\ off\ on
            | under\ no\ circumstances(?:\ (?:should|may|are)\ you)?
            | i\ (?:do\ not|don['’]?t|never)\ want | (?<no>no)(?:\ more)? )
          [*_:]* \s+ (?<ban>.+)"
    ))
});

/// A prohibition in a language whose verb may stand anywhere in the clause.
pub static OTHER_PROHIBITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: nunca | jamás | niemals | nie | nicht | keine? | jamais | ne\ \S+\ pas | não )(?:[\s.,!]|$)
        | ^no\ (?:me|le|les|lo|hagas)\b | никогда | (?:^|\s)не\s | 不要 | 禁止 | 不得 | 不准 | 不许 | 别 | ないで",
    )
});

/// Other ways to put a rule, each with the form that is read in its place.
pub static REPHRASINGS: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"^\W*(?:please\ )?before\ ([^,]+),\ (.+?)\W*$", "$2 before $1"),
        (
            r"\bleave\ (.+?)\ (?:alone|untouched)\b | ^(.+?)\ (?:is|are)\ off[\ -]limits",
            ", don't touch $1$2",
        ),
        (r"^(.+?)\ (?:must|may|should)\ (?:not|never)\ be\ ([a-z]+)", "never $2 $1"),
        (
            r"(?:^|[:,;]\ |\band\ ) nothing\ (?:gets|is(?:\ to\ be)?|(?:may|should|must)\ be)
              \ ([a-z]+(?:,\ [a-z]+)*(?:,?\ or\ [a-z]+)?)\ (without|unless|until)\b",
            ", never $1 anything $2",
        ),
        (
            r"\bonly\ (?:contact|reach)\ me\ (?:by|via)\ e-?mail | \be-?mail\ only\b",
            ", never phone or text me,",
        ),
    ]
    .map(|(source, form)| (pattern(source), form))
});

/// Where a sentence goes on to another ban.
pub static NEXT_BAN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:[,;]|\ and|\ but)\ (?:never|don['’]?t|do\ not)\b"));

pub static SUBSTITUTE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"{OPENING} use\ (?:\S+\ ){{1,3}}(?:not|never|instead\ of|rather\ than)\s(?<ban>.+)"
    ))
});

pub static ONLY_READ: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"{OPENING} (?: (?:(?:may|can|should|must)\ )?only\ (?:ever\ )?(?:read|look|investigate|observe)
                        (?:\ (?:the\ )?(?:files|logs|code|data|things))?
                      | (?:this\ is\ a|use|only\ (?:use|run))\ read[\ -]only\ [a-z]+
                      | (?:(?:stay|keep\ (?:it|this)|this\ is|are|work)\ )?(?:strictly\ )?read[\ -]only
                      | look,?\ (?:but\ )?don['’]t\ touch | make\ no\ (?:changes|edits) )
                    (?: \s*(?:[,;:.!—–-]|$) | \ (?:on|here|for\ now|please|and|from\ now|today|mode|access|only|until|unless)\b )"
    ))
});

/// The user wants a say before something is done.
pub static CONSULTATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: (?:show|tell|ask|send|give|walk|run)\b [^.;]{0,60} \b(?:me|us) | ask | (?:check|confirm|clear\ it)\ with\ (?:me|us)
              | let\ me\ (?:see|review|approve|check|know) | (?:wait\ for|get|need)\ my | i\ want\ to\ (?:see|review|approve) )\b
          [^.;]{0,60}? \b(?: before\ (?<ban>.+) | first\W*(?:please\W*)?$ )",
    )
});

pub static ONLY_IF_ASKED: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"{OPENING} only\ (?<ban>[a-z].*?)\ (?:when|if|after|once)\ (?:i\b|asked|told|explicitly)"
    ))
});

pub static PREREQUISITE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(?:always|must)[*_]*\ (?<step>[^,;]+?)\ before\ (?<ban>.+)"));

/// Where what is banned ends, and the terms of the ban begin.
pub static TERMS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: unless | until | till | without | before | except | if | when | while | after | during | outside )\b",
    )
});

/// Terms that the user's word meets.
pub static USERS_WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:unless|until|till|without|before|except)\b.*
          \b(?: i | we | my | me | user | ask\w* | told | approv\w+ | permission | confirm\w* | request\w* | instruct\w* )\b",
    )
});

pub static LEADING_CONDITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\W*(?: if | when | whenever | while | during | in | on | for | after | once )\b")
});
