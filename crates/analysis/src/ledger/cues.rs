//! What the wording of a sentence shows it to be.
//!
//! Nothing needs a cue to be followed. Cues only remove and rank, so in a language that has none
//! here the ledger keeps more, never less.

use std::sync::LazyLock;

use regex::Regex;

use super::words::{WordSet, hash, is_grammar, is_value, word_set, words};
use crate::pattern::pattern;

static BARE_REPLY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: (?: y | yes | yeah | yep | yup | no | nope | ok | okay | k | sure | fine | good | great
                 | nice | cool | perfect | thanks | thank\ you | thx | please | and | now | then
                 | continue | proceed | resume | retry | try\ again | go | go\ on | go\ ahead
                 | go\ for\ it | keep\ going | carry\ on | do | do\ it | do\ that | let['’]?s | done
                 | approved | agreed | correct | right | alright | lgtm | sounds\ good | looks\ good
                 | hi | hello | hey | morning | hm+ | oh | ah | ja | oui | si | danke | merci | gracias )\b
             | sí | да | спасибо | [0-9]\b | 好的? | 是的? | 继续 | 谢谢 | はい | ありがとう | [^\w] )* $",
    )
});

static NEGATIONS: WordSet = word_set!(
    "no not never nor don't dont doesn't didn't can't cannot won't mustn't shouldn't isn't aren't \
     without avoid stop nothing nobody neither nicht nie niemals kein keine keinen ohne ne pas \
     jamais sans nunca jamás sin não sem non mai senza niet geen nooit не нет никогда нельзя без \
     不 别 別 勿 禁 没 無 な 않 안 마"
);

/// Words that make what is said outlast the task in hand.
static STANDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: never | always | whenever | every\ time | each\ time | from\ now\ on | going\ forward
              | in\ (?:the\ )?future | under\ no\ circumstances | remember | must | ever
              | (?:not\ allowed|forbidden|prohibited|off[\ -]limits)
              | niemals | nie | immer | ab\ jetzt | jamais | toujours | nunca | siempre | sempre )\b
        | désormais | никогда | всегда | 永远 | 绝对 | 千万 | 禁止 | 务必 | 必须 | 不得 | 以后 | 始终 | 絶対 | 必ず | 常に | 今後
        | 절대 | 항상",
    )
});

/// Words that set a condition, state a preference or make a choice.
static TERMS: WordSet = word_set!(
    "only unless until before after except instead rather keep leave should prefer want if when \
     first actually meant ignore skip use using later"
);

/// How people tell of themselves and of what is theirs.
static OWN: WordSet = word_set!("i'm i've my our we're am");

/// Verbs that ask for one piece of work, which decides nothing once it is done.
static CHORES: WordSet = word_set!(
    "commit push pull rebase merge run rerun test build fix debug check look see read review \
     explain describe summarise summarize show tell list find search investigate verify open try \
     retry start restart continue finish implement address resolve help give print go"
);

/// Verbs that ask for a change, which is spent once it is made.
static ORDERS: WordSet = word_set!(
    "add write create draft update rename remove delete refactor clean tidy translate send book order"
);

/// What may come before the verb of a request.
static LEAD_IN: WordSet = word_set!(
    "ok okay yes yeah yep good great nice cool thanks alright so and also now next then please \
     just can could would will you we let's lets have take a hey hi"
);

/// Words that open a question which asks for information, where others suggest or reproach.
static INQUIRIES: WordSet = word_set!(
    "what what's which where where's who when how is are was were does do did has have any anything explain clarify"
);

/// Praise or thanks, and then a remark on what was just done.
static REACTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?: thanks | thank\ you | great | good | nice | cool | perfect | hm+ | wow ) [,!\ ]+
           (?: it | that | this ) (?:['’]s)? (?-i:\ [a-z]+){1,4} \W*$",
    )
});

static ASSENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^\W*(?: y | yes | yeah | yep | yup | ok | okay | sure | fine | alright | ja | oui | si )\b
        | ^\W*(?: sí | да | 好 | 是 | 可以 | はい | 네 )
        | \b(?: go\ ahead | go\ for\ it | proceed | do\ it | approved? | agreed | lgtm | green\ light
              | (?:looks|sounds)\ (?:good|great|fine|right) | ship\ it | confirmed | adelante | vas-y )\b",
    )
});

static PERMISSION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: go\ ahead | feel\ free | you(?:\ are|['’]re)\ (?:now\ )?(?:free|allowed|clear)
              | you\ (?:can|may)(?:\ |$) | (?:is|are|['’]s)\ (?:now\ )?(?:fine|ok|okay|allowed)\b
              | (?:fine|ok|okay|safe)\ to\b | puedes | darfst | kannst | tu\ peux | vous\ pouvez )
        | можешь | можно | 可以 | てもいい | ていい",
    )
});

static WITHDRAWAL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: never\ ?mind | (?:scratch|forget|ignore|disregard|cancel|drop)\ (?:that|what\ i)
              | forget\ (?:about|the|my|it) | no\ longer | any\ ?more | changed\ my\ mind
              | take\ (?:that|it)\ back | lift(?:ed|ing)? | after\ all | olvida | vergiss | oublie )\b
        | забудь | 算了 | 取消 | 撤回",
    )
});

static REVISION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: actually | instead | correction | changed? | moved | updated? | (?:is|are|['’]s)\ now
              | from\ now\ on | on\ second\ thoughts? | make\ (?:that|it) | i\ meant | except | exception
              | en\ realidad | ahora | doch | stattdessen | jetzt | finalement | maintenant )\b
        | теперь | 改 | 其实 | 现在 | やっぱり | 変更",
    )
});

static HOLD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(?: until | till | yet | for\ now | hold\ (?:off|on) | wait | before\ (?:you|[a-z]+ing)
              | me\b[^.]*\bfirst | hasta\ que | bis | noch\ nicht | pas\ encore )\b
        | todavía | jusqu | пока | 之前 | 先别 | 先不 | 暂时 | まで",
    )
});

/// A reply such as "yes, go ahead", which says nothing by itself.
pub fn is_bare_reply(text: &str) -> bool {
    BARE_REPLY.is_match(text)
}

pub fn is_negation(word: &str) -> bool {
    NEGATIONS.has(word)
}

pub fn has_negation(text: &str) -> bool {
    NEGATIONS.is_in(text)
}

pub fn is_standing(text: &str) -> bool {
    STANDING.is_match(text)
}

/// Whether it has a negation, a value, a condition, a choice or a fact about the user.
pub fn has_terms(text: &str) -> bool {
    let is_term = |word| [&NEGATIONS, &TERMS, &OWN].iter().any(|set| set.has_hash(word));
    words(text).any(|word| is_term(hash(word)) || is_value(word))
}

pub fn tells_of_user(text: &str) -> bool {
    OWN.is_in(text)
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches([' ', '\n', ')', '*', '!', '"']).ends_with(['?', '？', '؟'])
}

/// Whether the sentence only asks for a piece of work, such as "now run the tests".
pub fn is_chore(sentence: &str) -> bool {
    is_plain_request(sentence, &CHORES)
}

/// Whether it only asks for a change, and names nobody and nowhere that may matter later.
pub fn is_plain_order(sentence: &str) -> bool {
    let has_name = words(sentence).skip(1).any(|word| word.starts_with(char::is_uppercase));
    is_plain_request(sentence, &ORDERS) && !has_name && !sentence.contains('@')
}

fn is_plain_request(sentence: &str, verbs: &WordSet) -> bool {
    let verb = words(sentence).find(|word| !LEAD_IN.has(word));
    verb.is_some_and(|verb| verbs.has(verb))
        && !has_terms(sentence)
        && !is_standing(sentence)
        && !permits(sentence)
}

/// Whether the sentence only asks for information, and so is spent once it is answered.
pub fn is_inquiry(sentence: &str) -> bool {
    if !is_question(sentence) {
        return false;
    }
    let mut rest = words(sentence).skip_while(|word| LEAD_IN.has(word) && !INQUIRIES.has(word));
    let asks = rest.next().is_some_and(|word| INQUIRIES.has(word));
    let suggests = rest.next().is_some_and(|word| ["about", "if"].contains(&word));
    asks && !suggests
        && !tells_of_user(sentence)
        && !has_negation(sentence)
        && !is_standing(sentence)
}

/// Whether a message is only a move in the conversation, such as "great, it works now" or "ok,
/// let's do this", which tells nothing to an agent that has lost the turn before it.
pub fn is_passing(text: &str) -> bool {
    let names_nothing = words(text).all(is_grammar);
    (names_nothing || REACTION.is_match(text))
        && !has_terms(text)
        && !is_standing(text)
        && !permits(text)
        && !withdraws(text)
}

/// Whether it says yes to what was put to the user.
pub fn assents(text: &str) -> bool {
    ASSENT.is_match(text)
}

pub fn permits(text: &str) -> bool {
    PERMISSION.is_match(text)
}

/// Whether it takes back something that was said.
pub fn withdraws(text: &str) -> bool {
    WITHDRAWAL.is_match(text)
}

/// Whether it puts something in the place of what was said.
pub fn revises(text: &str) -> bool {
    REVISION.is_match(text)
}

/// Whether it holds something back until the user says more.
pub fn holds_back(text: &str) -> bool {
    HOLD.is_match(text)
}
