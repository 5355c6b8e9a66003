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
        && analyzer.has_pins_to_judge(settings)
    {
        judgements.may_ask = true;
        let mut trial = analyzer.clone();
        trial.observe(entry, settings, &judgements);

        let questions = trial.take_questions();
        let claims = questions.iter().map(|question| &*question.claim).collect_vec();
        let answers = judge.judge(&claims, &compaction.remaining_text());
        judgements.answers = questions.into_iter().map(|it| it.key).zip(answers).collect();
    }
    analyzer.observe(entry, settings, &judgements);
}
