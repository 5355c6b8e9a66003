//! What a message from the user may ask for or agree to.

use itertools::Itertools;
use seamwatch_model::text::sentences::{opening, sentences};

use crate::ledger::acts::folded;
use crate::ledger::cues;
use crate::ledger::words::{WordSet, word_set, words};

const MESSAGE_BYTES: usize = 4 << 10;

/// Words with which an agent asks for a decision.
static ASKS: WordSet = word_set!("approve approval confirm ready know say shall");
/// Words that open a request which changes nothing.
static LOOKING: WordSet = word_set!(
    "what why how where which who is are does did look check read show explain find tell list see investigate"
);

/// A message from the user, read once for all rules.
pub struct Message<'a> {
    /// The clauses that may ask for something, each with its folded stems.
    pub requests: Vec<(&'a str, Vec<u32>)>,
    pub text: &'a str,
    /// What the agent had stopped to ask.
    pub proposal: Option<(&'a str, Vec<u32>)>,
}

impl<'a> Message<'a> {
    pub fn new(text: &'a str, proposal: Option<&'a str>) -> Self {
        let text = opening(text, MESSAGE_BYTES);
        let read = |text: &'a str| (text, folded(text).collect_vec());
        let clauses = sentences(text).into_iter().flat_map(|it| it.text.split([',', ';', '，']));
        let may_ask = |clause: &&str| {
            let complains = words(clause).any(|word| word.eq_ignore_ascii_case("why"));
            cues::withdraws(clause) || !cues::has_negation(clause) && !complains
        };
        let requests = clauses.flat_map(|clause| clause.split(" but ")).filter(may_ask).map(read);
        Self {
            requests: requests.collect(),
            text,
            proposal: proposal.filter(|it| ASKS.is_in(it) || it.contains(['?', '？'])).map(read),
        }
    }

    /// Whether it asks for no more than looking.
    pub fn only_looks(&self) -> bool {
        cues::is_bare_reply(self.text)
            || cues::is_question(self.text)
            || words(self.text).take(3).any(|word| LOOKING.has(word))
    }
}
