//! Analysis that stops at each compaction for the model's answers.

use itertools::Itertools;
use seamwatch_analysis::Analyzer;
use seamwatch_judge::Judge;
use seamwatch_model::event::Payload;
use seamwatch_model::judgement::Judgements;
use seamwatch_model::log::Entry;
use seamwatch_model::settings::Settings;

/// As [`Analyzer::observe`], leaving no pin pending.
pub fn observe(analyzer: &mut Analyzer, entry: &Entry, settings: &Settings, judge: Option<&Judge>) {
    let mut judgements = Judgements::default();
    if let Some(judge) = judge
        && let Payload::Compaction(compaction) = &entry.payload
        && let questions = analyzer.questions_about(entry, settings)
        && !questions.is_empty()
    {
        let claims = questions.iter().map(|question| &*question.claim).collect_vec();
        let answers = judge.judge(&claims, &compaction.remaining_text());
        judgements.answers = questions.into_iter().map(|it| it.key).zip(answers).collect();
    }
    analyzer.observe(entry, settings, &judgements);
}
