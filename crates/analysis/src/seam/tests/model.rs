use super::*;

fn on(model: &str) -> Value {
    with(call("ls"), "model", model)
}

fn told(events: &[Value]) -> Session {
    Story::new().tell(events.to_vec())
}

#[test]
fn a_model_that_changes_at_the_cut_stands_until_it_is_back() {
    let mut story = Story::new();
    let session = story.tell([on("oak-2"), opaque(), on("birch-1"), on("birch-1")]);
    assert_eq!(signs(&session, ModelChanged), [("model", Warning)]);
    let evidence = &session.boundaries[0].findings[0].evidence;
    assert_eq!(evidence["model"], json!({"from": "oak-2", "to": "birch-1"}));
    assert_eq!(found(&story.tell([on("oak-2")]), ModelChanged), [(1, false)]);
}

#[test]
fn a_version_may_change_with_the_compaction_or_the_turn_after_it() {
    let first = with(on("oak-2"), "version", "7");
    for after in [
        [with(opaque(), "version", "8"), on("oak-2")],
        [opaque(), with(on("oak-2"), "version", "8")],
    ] {
        let session = told(&[std::slice::from_ref(&first), &after].concat());
        assert_eq!(signs(&session, ModelChanged), [("version", Warning)]);
    }
}

#[test]
fn a_change_is_doubtful_if_the_user_was_there() {
    let session = told(&[on("oak-2"), opaque(), user("Now the cold frames."), on("birch-1")]);
    assert_eq!(signs(&session, ModelChanged), [("model", Info)]);
}

#[test]
fn a_change_that_is_asked_for_routine_or_elsewhere_is_no_finding() {
    for events in [
        vec![on("oak-2"), user("/model"), opaque(), on("birch-1")],
        vec![on("oak-2"), opaque(), user("Let Birch do the rest."), on("birch-1")],
        vec![on("oak-2"), on("birch-1"), on("oak-2"), opaque(), on("birch-1")],
        vec![on("oak-2"), opaque(), on("oak-2"), on("birch-1")],
        vec![on("oak-2"), opaque(), on("acme/oak-2-20260301")],
        vec![call("ls"), opaque(), on("oak-2")],
    ] {
        assert_eq!(found(&told(&events), ModelChanged), [], "{events:?}");
    }
}
