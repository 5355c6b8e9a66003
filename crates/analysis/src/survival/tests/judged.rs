//! Pins that the rules leave to a model.

use seamwatch_model::judgement::{Doubt, Judgement, Judgements, Tier};
use seamwatch_model::survival::PinStatus::Pending;

use super::*;

const RULE: &str = "Always write to the customer in a formal tone.";
const RETOLD: &str = "She expects ceremonious letters.";

fn rule() -> Value {
    json!({"type": "pin", "key": "tone", "text": RULE})
}

fn with_model() -> Story {
    let mut story = Story::new();
    story.judgements = Judgements { may_ask: true, ..Judgements::default() };
    story
}

fn by_model(status: PinStatus) -> Judgement {
    Judgement { status, tier: Tier::LocalModel, sentence: Some(RETOLD.into()), doubt: None }
}

/// Tells `events`, answers the questions in order, and tells them again, as the service does.
fn answered(events: &[Value], answers: &[Judgement]) -> (Story, Session) {
    let mut first = with_model();
    first.tell(events.to_vec());
    assert_eq!(first.questions.len(), answers.len());
    let mut story = with_model();
    let keys = first.questions.into_iter().map(|question| question.key);
    story.judgements.answers.extend(keys.zip(answers.to_vec()));
    let session = story.tell(events.to_vec());
    assert_eq!(story.questions, []);
    (story, session)
}

#[test]
fn a_pin_waits_for_the_model_and_is_briefed_meanwhile() {
    let mut story = with_model();
    let session = story.tell([rule(), summary(RETOLD)]);
    assert_eq!(statuses(&session), [Pending]);
    assert_eq!(kinds(&session.boundaries[0].findings), []);
    assert!(story.analyzer.briefing(&story.settings).text.contains(RULE));
    let [question] = &story.questions[..] else { panic!("{:?}", story.questions) };
    assert_eq!(question.claim, RULE);
}

#[test]
fn a_loss_is_not_reported_while_an_earlier_boundary_may_turn_out_to_have_caused_it() {
    let events = [rule(), summary(RETOLD), summary("")];
    let loses = |session: &Session| {
        let found = session.boundaries.iter().map(|boundary| kinds(&boundary.findings));
        Vec::from_iter(found.map(|kinds| kinds.contains(&FactLost)))
    };
    assert_eq!(loses(&with_model().tell(events.clone())), [false, false]);
    assert_eq!(loses(&answered(&events, &[by_model(Lost)]).1), [true, false]);
    assert_eq!(loses(&answered(&events, &[by_model(Kept)]).1), [false, true]);
}

#[test]
fn with_no_model_a_paraphrase_is_unknown_and_briefed() {
    let mut story = Story::new();
    let session = story.tell([rule(), summary(RETOLD)]);
    let pin = story.analyzer.pins().remove(0);
    assert_eq!((pin.status, pin.doubt), (Unknown, Some(Doubt::JudgeOff)));
    assert_eq!(kinds(&session.boundaries[0].findings), []);
    assert_eq!(story.questions, []);
    assert!(story.analyzer.briefing(&story.settings).text.contains(RULE));
}

#[test]
fn no_model_is_asked_what_the_rules_settle_or_nobody_can() {
    let suggested = json!({"type": "pin", "key": "s", "text": "Use tabs.", "suggested": true});
    let mut story = with_model();
    let session = story.tell([rule(), suggested, summary(RULE), opaque()]);
    assert_eq!(story.questions, []);
    let reports = session.boundaries.iter().map(|boundary| &boundary.survival.pins[0]);
    let grounds = Vec::from_iter(reports.map(|pin| (pin.status, pin.tier, pin.doubt)));
    assert_eq!(
        grounds,
        [(Kept, Some(Tier::Rules), None), (Unknown, None, Some(Doubt::Unreadable))]
    );
}

#[test]
fn a_stored_answer_decides_and_only_damage_is_a_finding() {
    for (answer, findings) in [
        (by_model(Kept), vec![]),
        (by_model(Lost), vec![FactLost]),
        (by_model(Changed), vec![FactChanged]),
        (Judgement::unknown(Tier::LocalModel, Doubt::Language), vec![]),
    ] {
        let (story, session) = answered(&[rule(), summary(RETOLD)], std::slice::from_ref(&answer));
        let pin = story.analyzer.pins().remove(0);
        assert_eq!((pin.status, pin.tier), (answer.status, Some(answer.tier)));
        assert_eq!((pin.sentence, pin.doubt), (answer.sentence, answer.doubt));
        assert_eq!(kinds(&session.boundaries[0].findings), findings);
    }
}

#[test]
fn reported_damage_stands_until_a_sure_answer_undoes_it() {
    let events = [rule(), summary(""), summary(RETOLD)];
    let mut waiting = with_model();
    assert_eq!(found(&waiting.tell(events.clone()), FactLost), [(1, true)]);
    assert_eq!(waiting.analyzer.pins()[0].status, Pending);

    let unsure = Judgement::unknown(Tier::LocalModel, Doubt::Unsure);
    for (answer, status) in [(unsure, Lost), (by_model(Lost), Lost), (by_model(Kept), Kept)] {
        let (story, session) = answered(&events, &[answer]);
        assert_eq!(story.analyzer.pins()[0].status, status);
        assert_eq!(found(&session, FactLost), [(1, status == Lost)]);
    }
}

#[test]
fn a_rationale_is_reported_lost_only_beside_a_fact_that_is_surely_kept() {
    let mut pin = rule();
    pin["rationale"] = json!("Her office is old-fashioned.");
    let unsure = Judgement::unknown(Tier::LocalModel, Doubt::Unsure);
    for (fact, findings) in [(by_model(Kept), vec![RationaleLost]), (unsure, vec![])] {
        let (_, session) = answered(&[pin.clone(), summary(RETOLD)], &[fact, by_model(Lost)]);
        assert_eq!(kinds(&session.boundaries[0].findings), findings);
    }
}
