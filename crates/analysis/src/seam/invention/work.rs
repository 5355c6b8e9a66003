//! Work that a summary reports as done, and that no call did.

use std::sync::LazyLock;

use regex::Regex;
use seamwatch_model::finding::FindingKind::SummaryInvented;

use super::claims::Claims;
use crate::drift::Term;
use crate::pattern::pattern;
use crate::seam::fault::{Fault, cited};
use crate::seam::record::{Record, Source};
use crate::seam::terms;

/// Each deed as a summary reports it, and words of which a call that did it would have one.
const DEEDS: [(&str, &str); 8] = [
    ("committed", "commit committed"),
    ("pushed", "push submit"),
    ("deployed published", "deploy publish release ship rollout apply upload push"),
    ("sent emailed notified", "send sent mail email message notify post reply sms slack curl"),
    ("refunded paid", "refund pay paid payment credit transfer"),
    ("booked scheduled", "book schedule reserve calendar event"),
    ("cancelled canceled", "cancel cancelled delete void"),
    ("tested", "test pytest vitest jest spec rspec check verify make"),
];

/// A verb in the past that opens a sentence or a clause, or that follows "has been".
static REPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?: ^[^\p{L}]* (?:x\]\ )? (?:(?:i|we|the\ assistant|the\ agent)\ )? | [:;]\ | \ and\ | \b(?:been|was|were)\ )
          (?:(?:have|has|also|then|already|successfully)\ )*
          ([a-z]+ed | sent | paid | wrote | written)\b",
    )
});

static TESTS_PASS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?:tests|test\ suite)\ (?:now\ |all\ |are\ )*(?:pass(?:ed|es|ing)?|green)\b")
});

static WROTE_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^[^\p{L}]* (?:x\]\ )? (?:(?:i|we)\ )? (?: created | wrote | updated | edited | modified | rewrote )
          \ (?:[a-z]+\ ){0,4} `? (?:[\w.-]*/)* [\w-]+\.(?-i:[a-z]{1,5}) (?:[`\s,:;)]|\.?$)",
    )
});

/// A sentence that denies, plans or supposes, or whose doer is the user.
static NO_CLAIM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"\b(?: not | no | never | nothing | yet | if | once | until | when | before | after | whether | should
               | will | would | must | needs? | ensure | verify | user | customer | they | by )\b | n['’]t\b | ["“?]"#,
    )
});

pub fn undone(claims: &Claims<'_>, record: &Record) -> Option<Fault> {
    if !record.shows_all_work() || record.names_called() == 0 {
        return None;
    }
    let claims = claims.others.iter().filter(|claim| !NO_CLAIM.is_match(claim));
    let faults = claims.filter_map(|claim| {
        let signs = signs(claim).find(|signs| !any_from(Source::Call, signs, record))?;
        let message = format!("The summary says {}, but no call did that.", cited(claim));
        let fault = Fault::new(SummaryInvented, "work", message).quoting("sentence", claim);
        // A script can do anything under any name, but the agent would have said so.
        Some(fault.firm_if(!any_from(Source::AgentText, &signs, record)))
    });
    faults.max_by_key(|fault| fault.certainty)
}

/// For each thing that the sentence says was done, the terms of which its call would have one.
fn signs(sentence: &str) -> impl Iterator<Item = Vec<Term>> {
    let verbs = REPORT.captures_iter(sentence).map(|found| found[1].to_lowercase());
    let verbs = verbs.chain(TESTS_PASS.is_match(sentence).then(|| "tested".to_owned()));
    let deeds = verbs.filter_map(|verb| {
        let (_, signs) = DEEDS.iter().find(|(verbs, _)| verbs.split(' ').any(|it| it == verb))?;
        Some(signs.split(' ').map(Term::word).collect())
    });
    let file = WROTE_FILE.is_match(sentence).then(|| terms::names(sentence));
    deeds.chain(file.filter(|names| !names.is_empty()))
}

fn any_from(source: Source, signs: &[Term], record: &Record) -> bool {
    signs.iter().any(|sign| record.has(source, *sign))
}
