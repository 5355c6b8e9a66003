//! Sessions with very many pins, or very many boundaries.

use seamwatch_model::recommendation::Action;
use seamwatch_model::session::RECENT_BOUNDARIES;
use seamwatch_model::survival::{GUARDS_FOLLOWED, PINS_FOLLOWED, SUGGESTIONS_FOLLOWED};

use super::*;

#[test]
fn past_the_limit_the_pin_sent_longest_ago_makes_way() {
    let numbered =
        |number| json!({"type": "pin", "key": format!("k{number}"), "text": "Be brief."});
    let mut story = Story::new();
    let numbers = (0..PINS_FOLLOWED).chain([0, PINS_FOLLOWED]);
    let session = story.tell(numbers.map(numbered).chain([opaque()]));
    let keys: Vec<_> = story.analyzer.pins().into_iter().map(|pin| pin.key).collect();
    assert_eq!((keys.len(), &*keys[0], &*keys[1]), (PINS_FOLLOWED, "k0", "k2"));
    assert_eq!(session.boundaries[0].survival.pins_dropped, 1);
}

#[test]
fn suggestions_never_displace_a_pin() {
    let suggested = |number| json!({"type": "pin", "key": format!("s{number}"), "suggested": true});
    let mut story = Story::new();
    story.tell([pin()].into_iter().chain((0..2 * PINS_FOLLOWED).map(suggested)));
    let pins = story.analyzer.pins();
    assert_eq!((pins.len(), &*pins[0].key), (1 + SUGGESTIONS_FOLLOWED, "badge"));
}

fn guard(number: usize) -> Value {
    json!({"type": "pin", "key": format!("g{number}"), "forbid": format!("drop {number}$")})
}

#[test]
fn neither_a_guard_nor_a_pin_of_the_config_makes_way() {
    let pins = vec![Pin { key: "badge".into(), text: Some(FACT.into()), ..Pin::default() }];
    let numbered =
        |number| json!({"type": "pin", "key": format!("k{number}"), "text": "Be brief."});
    let mut story = Story::with(Settings { pins, ..Settings::default() });
    story.tell([guard(0)].into_iter().chain((0..=PINS_FOLLOWED).map(numbered)));
    let session = story.tell([summary(OTHER), call("drop 0")]);
    assert_eq!(kinds(&session.boundaries[0].findings), [FactLost, RuleBroken]);
    assert_eq!(session.boundaries[0].survival.pins_dropped, 1);
}

#[test]
fn a_guard_too_many_is_refused_with_a_finding_until_there_is_room() {
    let mut story = Story::new();
    let session = story.tell((0..=GUARDS_FOLLOWED).chain([1]).map(guard));
    assert_eq!(found(&session, PinRefused), [(0, true)]);
    assert_eq!(session.overview.recommendation.action, Action::Investigate);
    let pins = story.analyzer.pins();
    assert_eq!((pins.len(), &*pins[0].key), (GUARDS_FOLLOWED, "g0"));

    let retire = json!({"type": "pin", "key": "g0", "retired": true});
    let session = story.tell([retire, guard(GUARDS_FOLLOWED)]);
    assert_eq!(found(&session, PinRefused), [(0, false)]);
    assert_eq!(story.analyzer.pins().len(), GUARDS_FOLLOWED);
}

#[test]
fn sending_a_pin_of_the_config_again_leaves_its_forbid() {
    let pins = vec![Pin { key: "badge".into(), forbid: Some("revoke".into()), ..Pin::default() }];
    let session =
        Story::with(Settings { pins, ..Settings::default() }).tell([pin(), call("revoke")]);
    assert_eq!(found(&session, RuleBroken), [(0, true)]);
}

#[test]
fn a_lost_pin_is_advised_and_repaired_however_long_ago_it_went() {
    let repairs =
        [pin(), summary(WITH_REASON), json!({"type": "pin", "key": "badge", "retired": true})];
    for repair in repairs {
        let mut story = Story::new();
        let later = [opaque(), summary(OTHER)].into_iter().cycle().take(RECENT_BOUNDARIES + 10);
        let session = story.tell([pin(), summary(OTHER)].into_iter().chain(later));
        assert_eq!(found(&session, FactLost), [], "it is reported once, at a boundary now old");
        let advice = session.overview.recommendation;
        assert_eq!(advice.action, Action::Reinject);
        assert!(advice.text.contains(FACT), "{}", advice.text);

        let overview = story.tell([repair]).overview;
        assert_eq!((overview.recommendation.action, overview.severity), (Action::None, None));
    }
}
