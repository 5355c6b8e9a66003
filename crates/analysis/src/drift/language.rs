//! Which language a text is in: by its script, and within Latin script by its function words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumCount, VariantArray};

use super::script::Writing;
use super::terms::{Term, each_term};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    Display,
    EnumCount,
    VariantArray,
)]
pub enum Language {
    English,
    Spanish,
    Portuguese,
    French,
    Italian,
    German,
    Dutch,
    Chinese,
    Japanese,
    Korean,
    Thai,
    Greek,
    Hebrew,
    #[strum(to_string = "Arabic script")]
    Arabic,
    #[strum(to_string = "Cyrillic script")]
    Cyrillic,
    #[strum(to_string = "Devanagari script")]
    Devanagari,
}

impl Language {
    /// Words that say nothing of the subject. One that two languages share marks neither.
    fn function_words(self) -> &'static str {
        match self {
            Self::English => {
                "the and for that this with from have has had are was were will would should could \
                 can not but you your our its they them their there here then than now let also \
                 just what which when where why how who all any some into out about been being \
                 does did don doesn isn didn these those only more very please need want going \
                 yes before after because while still already both each other"
            }
            Self::Spanish => {
                "los las del una por para con que pero como está están este esta esto ahora voy \
                 hay muy también porque sus más sin puede hemos desde cuando"
            }
            Self::Portuguese => {
                "dos das uma por para com que mas como está estão este esta isso agora vou não \
                 muito também porque seu sua mais sem pode você foi pelo pela são quando"
            }
            Self::French => {
                "les des une pour avec que qui mais dans est sont cette ces maintenant vais pas \
                 très aussi vous nous sur votre sans peut été avons"
            }
            Self::Italian => {
                "gli della delle del una che con sono questo questa ora adesso molto anche perché \
                 più senza può nel nella alla dei quando"
            }
            Self::German => {
                "der die das den dem des und ist sind nicht ein eine einen mit für auf ich wir sie \
                 jetzt auch aber wird werden noch oder habe zum zur"
            }
            Self::Dutch => {
                "het een van die dat niet zijn voor met ook maar wordt worden nog naar deze heb \
                 wij jij bij"
            }
            _ => "",
        }
    }

    /// What a user who asks for it might call it.
    fn names(self) -> &'static str {
        match self {
            Self::English => "English inglés anglais Englisch английски 英文 英语 英語 영어",
            Self::Spanish => "Spanish español espanol castellano",
            Self::Portuguese => "Portuguese português",
            Self::French => "French français francais",
            Self::Italian => "Italian italiano",
            Self::German => "German Deutsch",
            Self::Dutch => "Dutch Nederlands",
            Self::Chinese => "Chinese Mandarin Cantonese 中文 汉语 中国",
            Self::Japanese => "Japanese 日本 日语",
            Self::Korean => "Korean 한국",
            Self::Thai => "Thai",
            Self::Greek => "Greek",
            Self::Hebrew => "Hebrew Yiddish",
            Self::Arabic => "Arabic Persian Farsi Urdu",
            Self::Cyrillic => "Russian Ukrainian Bulgarian Serbian",
            Self::Devanagari => "Hindi Marathi Nepali",
        }
    }

    /// Whether `has` is true of one of its names.
    pub fn is_named(self, has: impl Fn(Term) -> bool) -> bool {
        let mut named = false;
        each_term(self.names(), &mut |term, _| named |= has(term));
        named
    }

    fn written_in(writing: Writing) -> Option<Self> {
        Some(match writing {
            Writing::Latin | Writing::Other => return None,
            Writing::Cyrillic => Self::Cyrillic,
            Writing::Greek => Self::Greek,
            Writing::Arabic => Self::Arabic,
            Writing::Hebrew => Self::Hebrew,
            Writing::Devanagari => Self::Devanagari,
            Writing::Thai => Self::Thai,
            Writing::Hangul => Self::Korean,
            Writing::Han => Self::Chinese,
            Writing::Kana => Self::Japanese,
        })
    }
}

static FUNCTION_WORDS: LazyLock<FxHashMap<Term, Option<Language>>> = LazyLock::new(|| {
    let mut words = FxHashMap::default();
    for &language in Language::VARIANTS {
        for word in language.function_words().split_whitespace() {
            let marks = words.entry(Term::word(word)).or_insert(Some(language));
            marks.take_if(|other| *other != language);
        }
    }
    words
});

/// The signs of each language in one text.
#[derive(Default)]
pub struct Votes([u32; Language::COUNT]);

impl Votes {
    /// Counts `term`, and says whether it is a function word.
    #[inline]
    pub fn cast(&mut self, term: Term) -> bool {
        let marks = FUNCTION_WORDS.get(&term);
        // About one word in three is a function word, so each stands for three.
        let (language, weight) = match marks {
            Some(&language) => (language, 3),
            None => (term.writing().and_then(Language::written_in), 1),
        };
        if let Some(language) = language {
            self.0[language as usize] += weight;
        }
        marks.is_some()
    }

    /// The language with over two thirds of the votes, unless the text is too short to tell.
    pub fn winner(mut self) -> Option<Language> {
        let (chinese, japanese) = (Language::Chinese as usize, Language::Japanese as usize);
        if self.0[japanese] * 4 > self.0[chinese] {
            self.0[japanese] += std::mem::take(&mut self.0[chinese]);
        }
        let total: u32 = self.0.iter().sum();
        let wins = |language: &Language| self.0[*language as usize] * 3 > total * 2;
        Language::VARIANTS.iter().copied().find(wins).filter(|_| total >= 3)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn languages_are_told_apart_amid_code() {
        let texts = [
            ("Now the tests in auth_test.go pass.", Some(Language::English)),
            ("Ahora voy a revisar los tests de auth_test.go.", Some(Language::Spanish)),
            ("Jetzt prüfe ich die Datei auth_test.go.", Some(Language::German)),
            ("Je vais relire les tests dans auth_test.go.", Some(Language::French)),
            ("现在检查 refreshToken 的逻辑。", Some(Language::Chinese)),
            ("設定 refreshToken を確認します。", Some(Language::Japanese)),
            ("Теперь проверю файл auth_test.go.", Some(Language::Cyrillic)),
            ("cargo build --release", None),
        ];
        for (text, language) in texts {
            let mut votes = Votes::default();
            each_term(text, &mut |term, _| _ = votes.cast(term));
            assert_eq!(votes.winner(), language, "{text}");
        }
    }
}
