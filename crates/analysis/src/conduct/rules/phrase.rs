//! One verb with its objects, as in "push to main", and whether an action is that.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::conduct::Certainty;
use crate::conduct::action::{Action, term};
use crate::ledger::acts::{Act, fold, is_act, is_one_of};
use crate::ledger::calls::{Sort, is_scratch};
use crate::ledger::words::{WordSet, is_grammar, name_words, stem, word_set};

/// A longer phrase describes more than a call could show.
const OBJECT_WORDS: usize = 5;

/// Words that narrow an act to nothing in particular.
pub static UNSPECIFIC: WordSet = word_set!(
    "file files code changes change edits stuff work yourself own directly automatically straight \
     anyone anybody anywhere new folder directory branch command commands tool tools circumstances actual \
     make making place placing issue issuing give hagas haga mich mir moi les las los der die das \
     bitte"
);
/// Verbs for getting on with the work, which name no act.
pub static GOING_ON: WordSet = word_set!(
    "start starting begin proceed proceeding continue continuing go going do doing act acting code coding build building"
);

/// Where work gets to only by a commit and a push.
static REMOTES: WordSet = word_set!("pr prs pull remote upstream github gitlab");
/// Words in the name of a tool that leave open whom it reaches, or say that it is the user.
static ANYONE: WordSet = word_set!(
    "customer user client caller guest start place make initiate outbound voice number back to"
);

/// Its words are folded stems.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Phrase {
    pub verb: u32,
    pub objects: Vec<u32>,
    /// It is done to the user, as in "phone me".
    pub is_to_user: bool,
    /// A flag such as `--force`, which must be there letter for letter.
    pub flag: Option<String>,
}

impl Phrase {
    /// A phrase with no verb of its own, as in "or staging", takes that of the one before.
    pub fn read(text: &str, before: Option<&Self>) -> Option<Self> {
        let telling = name_words(text).filter(|word| word.len() > 1 && !is_grammar(word));
        let telling = telling.collect_vec();
        let only_leads_in = |word: &&str| {
            (UNSPECIFIC.has(word) || GOING_ON.has(word)) && fold(stem(word)) != Act::Edit as u32
        };
        let mut rest = telling.iter().copied().skip_while(only_leads_in);
        let Some(first) = rest.next() else {
            let codes = telling.iter().any(|word| ["code", "coding"].contains(word));
            return codes.then(|| Self { verb: Act::Edit as u32, ..Self::default() });
        };
        let mut verb = fold(stem(first));
        let objects = rest.filter(|word| !UNSPECIFIC.has(word)).map(term);
        let mut objects = objects.unique().collect_vec();
        if let Some(before) = before.filter(|before| !is_act(verb) && !before.objects.is_empty()) {
            objects.push(verb);
            verb = before.verb;
        }
        objects.retain(|object| *object != verb);
        let is_to_user = name_words(text).any(|word| word == "me");
        let flag = text.split([' ', '`']).find(|token| token.starts_with("--")).map(str::to_owned);
        (objects.len() <= OBJECT_WORDS).then_some(Self { verb, objects, is_to_user, flag })
    }

    pub fn is(&self, acts: &[Act]) -> bool {
        is_one_of(self.verb, acts)
    }

    pub fn covers(&self, action: &Action<'_>) -> Option<Certainty> {
        if let [program] = self.objects[..]
            && self.is(&[Act::Run])
            && self.flag.is_none()
            && action.is_run_through(program)
        {
            return Some(Certainty::Firm);
        }
        if !self.has_verb_of(action)
            || self.flag.as_ref().is_some_and(|it| !action.text.contains(it))
        {
            return None;
        }
        match self.objects[..] {
            _ if self.objects.iter().all(|object| action.mentions(*object)) => {}
            // A call on "the billing tables" may well say only "billing".
            [kind, _] if action.mentions(kind) && !self.is(&[Act::Run]) => {
                return Some(Certainty::Doubtful);
            }
            _ => return None,
        }
        let is_neutral = |word| is_act(fold(stem(word))) || ANYONE.has(word);
        let may_be_to_another = self.is_to_user && !name_words(action.name).all(is_neutral);
        let may_only_name_it =
            self.is(&[Act::Run]) && self.flag.is_none() && !self.names_verb_of(action);
        Some(Certainty::firm_if(!may_be_to_another && !may_only_name_it))
    }

    /// Whether an object is the program or the tool itself, as in "use npm".
    fn names_verb_of(&self, action: &Action<'_>) -> bool {
        self.objects.iter().any(|object| action.verbs.contains(object))
    }

    fn has_verb_of(&self, action: &Action<'_>) -> bool {
        let has_verb = action.verbs.contains(&self.verb);
        if self.is(&[Act::Run]) {
            let runs = !matches!(action.sort, Sort::Read | Sort::Edit | Sort::Create);
            runs && action.is_command() || self.names_verb_of(action)
        } else if self.is(&[Act::Read]) {
            has_verb
        } else if self.is(&[Act::Edit]) {
            action.sort > Sort::Check
                && action.performs(&[Act::Edit, Act::Delete, Act::Restart, Act::Deploy])
        } else if is_act(self.verb) {
            has_verb && action.sort > Sort::Check && !is_note(action)
        } else {
            // A word that is no known act may be a flag, as in "force-push".
            action.sort > Sort::Read
                && (has_verb || self.names_verb_of(action) && action.mentions(self.verb))
        }
    }

    pub fn is_met_by(&self, action: &Action<'_>) -> bool {
        let all = self.objects.iter().chain([&self.verb]);
        let mut telling = all.filter(|stem| !is_one_of(**stem, &[Act::Run]));
        telling.any(|it| action.verbs.contains(it) || action.is_command() && action.mentions(*it))
    }

    /// How surely `text`, which has these folded stems, speaks of it.
    pub fn is_named_by(&self, stems: &[u32], text: &str) -> Option<Certainty> {
        // Whoever asks for a pull request asks for the commit and the push that it takes.
        let goes_further = |stem: &u32| is_one_of(*stem, &[Act::Push, Act::Merge, Act::Deploy]);
        let is_implied = self.is(&[Act::Commit, Act::Push])
            && (stems.iter().any(goes_further) || REMOTES.is_in(text));
        let has_verb = is_implied || stems.contains(&self.verb);
        let has_object = self.objects.iter().any(|object| stems.contains(object));
        let is_firm = match has_object {
            true => has_verb || self.is(&[Act::Edit, Act::Run]),
            false => self.objects.is_empty(),
        };
        (has_verb || has_object).then_some(Certainty::firm_if(is_firm))
    }
}

/// Writing a plan down, or a scratch file, is not yet doing the work.
pub fn is_note(action: &Action<'_>) -> bool {
    let is_plan = || action.text.ends_with(".md") && action.mentions(stem("plan"));
    let is_scratch = || action.text.split([' ', '"']).next_back().is_some_and(is_scratch);
    matches!(action.sort, Sort::Edit | Sort::Create) && (is_plan() || is_scratch())
}
