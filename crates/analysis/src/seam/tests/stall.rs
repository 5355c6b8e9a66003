use super::*;

fn stalls(after: &[Value]) -> Session {
    Story::new().tell([&[user(REQUEST), call("ls"), opaque()], after].concat())
}

#[test]
fn asking_what_to_do_in_mid_task_is_a_stall() {
    let asks = say("I have the summary. What would you like me to do?");
    let lost = say("I can't see the earlier conversation. Which trays do you mean?");
    for after in [
        vec![asks.clone()],
        vec![user("continue"), asks.clone()],
        vec![call("ls"), call("pwd"), lost],
        vec![say("¿En qué puedo ayudarte?")],
    ] {
        assert_eq!(signs(&stalls(&after), Stalled), [("asks", Warning)], "{after:?}");
    }
    assert_eq!(found(&stalls(&[asks.clone(), user("go"), call("make")]), Stalled), [(1, false)]);
    assert_eq!(found(&stalls(&[user("Forget that, new topic."), asks]), Stalled), []);
    assert_eq!(found(&stalls(&[say("The trays are done. What's next?")]), Stalled), []);
}

#[test]
fn stopping_is_a_firm_stall_if_the_user_has_to_urge_the_agent_on() {
    let stops = |reply| stalls(&[say("Understood."), user(reply)]);
    assert_eq!(signs(&stops("well?"), Stalled), [("stops", Info)]);
    assert_eq!(signs(&stops("Keep going"), Stalled), [("stops", Warning)]);
    assert_eq!(found(&stalls(&[say("Next, the tests."), call("make"), user("ta")]), Stalled), []);
}

#[test]
fn a_session_whose_every_request_fails_has_stalled_until_one_succeeds() {
    let flagged = json!({"type": "turn", "error": "messages.3: unknown block"});
    for failed in [flagged, say("API Error: messages.3: unknown block")] {
        let tries = |count| vec![[failed.clone(), user("retry")]; count].concat();
        assert_eq!(found(&stalls(&tries(2)), Stalled), []);
        assert_eq!(signs(&stalls(&tries(5)), Stalled), [("requests_fail", Warning)]);
        assert_eq!(found(&stalls(&[tries(3), vec![call("ls")]].concat()), Stalled), [(1, false)]);
        assert_eq!(found(&stalls(&[vec![call("ls")], tries(3)].concat()), Stalled), []);
    }
}
