//! Keys that their issuers mark, and that are secret whatever stands around them.
//!
//! Most of these prefixes are the ones that the rules of gitleaks list.

use super::{Rule, Span, Start, ahead, behind, looks, starts_word};
use crate::byte_set::ByteSet;

const PLAIN: ByteSet = ByteSet::ALPHANUMERIC.and(b"_-");
const DOTTED: ByteSet = PLAIN.and(b".~");
const BASE64: ByteSet = PLAIN.and(b"+/=");
/// So much of a key is enough to know it by.
const JUDGED_BYTES: usize = 128;

/// Issuers whose keys have the same form.
pub struct Issuer {
    prefixes: &'static str,
    alphabet: &'static ByteSet,
    /// The shortest that follows the prefix. The more ordinary the prefix, the longer it must be.
    length: usize,
}

static ISSUERS: [Issuer; 7] = [
    Issuer {
        prefixes: "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_ rk_prod_ xoxa- xoxb- xoxc- xoxe-
            xoxo- xoxp- xoxr- xoxs- xapp- sm_aat_ sm_pat_ sm_sat_ FLWSECK- FLWSECK_TEST-",
        alphabet: &PLAIN,
        length: 12,
    },
    Issuer {
        prefixes: "sk- ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ GR1348941 GOCSPX- AGE-SECRET-KEY-1
            sq0atp- sq0csp- NRAK- NRII- sb_secret_ dckr_pat_ dckr_oat_ tskey- LTAI",
        alphabet: &PLAIN,
        length: 20,
    },
    Issuer {
        prefixes: "sw_ sk_ AIza hf_ api_org_ gsk_ npm_ r8_ re_ xai- pplx- tvly- csk- nvapi- pcsk_
            lsv2_pt_ lsv2_sk_ jina_ e2b_ lin_api_ lin_oauth_ ntn_ secret_ pypi-Ag rubygems_ CLOJARS_
            dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ dapi sbp_ nfp_ napi_ figd_ fo1_
            HRKU- PMAK- pnu_ pul- rdme_ rnd_ tk-us- xkeysib- xsmtpsib- sntryu_ sgp_ squ_ sqp_ sqa_
            glsa_ shippo_live_ shippo_test_ duffel_live_ duffel_test_ EZAK EZTK AKCp p8e- ico-
            fio-u- dnkey- phx_ pat-na1- pat-eu1- sha256~ A3- 1//0",
        alphabet: &PLAIN,
        length: 30,
    },
    Issuer {
        prefixes: "glpat- glrt- gldt- glptt- glcbt- glft- glffct- glimt- gloas- glsoat- glagent-
            ya29. hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. dt0c01. pscale_pw_ pscale_tkn_
            pscale_oauth_ tfp_",
        alphabet: &DOTTED,
        length: 20,
    },
    Issuer { prefixes: "SG. sl. pat. sat. sk.eyJ xoxe.", alphabet: &DOTTED, length: 40 },
    Issuer {
        prefixes: "whsec_ glc_ sntrys_ ops_eyJ fm1a_ fm1r_ fm2_ xoxd- ATATT ATCTT bedrock-api-key-",
        alphabet: &BASE64,
        length: 20,
    },
    Issuer {
        prefixes: "ABSK EAAA EAAB EAAC EAAG EAAM cmVmd eyJrIjoi",
        alphabet: &BASE64,
        length: 50,
    },
];

pub fn rules() -> impl Iterator<Item = (&'static str, Rule)> {
    let prefixed = ISSUERS.iter().flat_map(|issuer| {
        let prefixes = issuer.prefixes.split_ascii_whitespace();
        prefixes.map(move |prefix| (prefix, Rule::Issued(prefix, issuer)))
    });
    let aws = ["AKIA", "ASIA", "ABIA", "ACCA"].map(|prefix| (prefix, Rule::One(aws_key)));
    let marks = [":AA", "7Q~", "8Q~", ".atlasv1.", "-us1", "-us2"];
    let marked = marks.map(|mark| (mark, Rule::One(key_marked_within)));
    prefixed.chain(aws).chain(marked).chain([("eyJ", Rule::One(web_token))])
}

impl Issuer {
    pub fn key(&self, prefix: &str, text: &str, found: Span) -> Option<Span> {
        if text[found.clone()] != *prefix || !starts_word(text, found.start) {
            return None;
        }
        let body = run(ahead(text, found.end, JUDGED_BYTES), self.alphabet);
        let is_key = body.len() >= self.length && looks::issued(body);
        is_key.then(|| found.start..end_of_run(text, found.end, self.alphabet))
    }
}

fn aws_key(text: &str, prefix: Span) -> Option<Span> {
    static KEY: Start = Start::new(r"[A-Z]{4} [A-Z0-9]{16} \b");
    starts_word(text, prefix.start).then(|| Some(prefix.start..KEY.end(text, prefix.start)?))?
}

/// A JSON Web Token. Its first part can be too long to look past.
fn web_token(text: &str, prefix: Span) -> Option<Span> {
    static TOKEN: Start =
        Start::new(r"eyJ (?: [\w-]{8,} \. [\w-]{8} | [\w-]{8,} \.\. | [\w-]{300} )");
    TOKEN.end(text, prefix.start)?;
    Some(prefix.start..end_of_run(text, prefix.start, &DOTTED))
}

/// Those of Telegram, Microsoft Entra, Terraform and Mailchimp.
fn key_marked_within(text: &str, mark: Span) -> Option<Span> {
    static KEY: Start = Start::new(
        r"(?:bot)? \d{5,16} :AA [\w-]{30} | [\w~.]{3} \dQ~ [\w~.-]{31}
          | [[:alnum:]]{14} \.atlasv1\. [\w-]{50} | [0-9a-f]{32} -us \d\d? \b",
    );
    let before = behind(text, mark.start, JUDGED_BYTES).bytes().rev();
    let run = mark.start - before.take_while(|&byte| DOTTED.has(byte)).count();
    let start = if text[..run].ends_with('\\') { mark.start.min(run + 1) } else { run };
    Some(start..end_of_run(text, KEY.end(text, start)?, &DOTTED))
}

/// The start of `text`, as far as it keeps to an alphabet, and without a full stop at its end.
fn run<'t>(text: &'t str, alphabet: &ByteSet) -> &'t str {
    let length = text.bytes().take_while(|&byte| alphabet.has(byte)).count();
    text[..length].trim_end_matches('.')
}

fn end_of_run(text: &str, from: usize, alphabet: &ByteSet) -> usize {
    from + run(&text[from..], alphabet).len()
}
