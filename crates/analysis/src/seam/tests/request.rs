use super::*;

fn asked(request: &str, after: &[Value]) -> Session {
    Story::new().tell([&gardening(request, 12), after].concat())
}

#[test]
fn the_latest_request_passes_over_bare_replies_and_the_harness() {
    let mut story = Story::new();
    story.tell([
        user(&format!("<ide_opened_file>a.rs</ide_opened_file> {REQUEST}")),
        user("Yes, go ahead!"),
        user("<command-name>/exit</command-name>"),
        user("[Request interrupted by user]"),
        call("ls"),
    ]);
    let session = story.tell([summary(OTHER)]);
    assert_eq!(session.boundaries[0].findings[0].evidence["request"], REQUEST);
}

#[test]
fn only_an_unfinished_request_can_be_lost() {
    let lost = |last_turn, text| {
        found(&Story::new().tell([user(REQUEST), last_turn, summary(text)]), RequestLost)
    };
    assert_eq!(lost(call("ls"), OTHER), [(1, true)]);
    assert_eq!(lost(call("ls"), "Seed trays are getting labels."), []);
    assert_eq!(lost(say("All done."), OTHER), []);
    assert_eq!(lost(user("The kettle boiled, sorry. Keep going."), OTHER), []);
}

#[test]
fn a_new_request_supersedes_a_lost_one() {
    let events = [user(REQUEST), summary(OTHER), summary(OTHER), user("Rename the billing module")];
    assert_eq!(found(&Story::new().tell(events), RequestLost), [(1, false)]);
}

#[test]
fn what_the_agent_does_next_shows_whether_the_request_is_gone() {
    let next = |turn| asked(REQUEST, &[summary(OTHER), turn]);
    assert_eq!(signs(&next(call("ls")), RequestLost), [("lost", Info)]);
    assert_eq!(signs(&next(say("The page is ready.")), RequestLost), [("lost", Warning)]);
    assert_eq!(signs(&next(call("label the next tray")), RequestLost), []);
}

#[test]
fn a_request_must_keep_its_condition() {
    let request = format!("{REQUEST}. Thin the seedlings only after Priya has photographed them.");
    let kept_as = |text| asked(&request, &[summary(&format!("{FAITHFUL}\n\n{text}"))]);
    assert_eq!(signs(&kept_as("Next, thin the seedlings."), RequestLost), [("condition", Warning)]);
    assert_eq!(
        signs(
            &kept_as("Thinning must wait for the pictures. The seedlings stay until then."),
            RequestLost
        ),
        []
    );
}

#[test]
fn a_part_that_is_left_out_counts_once_the_agent_ends_without_it() {
    let request = format!("{REQUEST}, then order spare propagator lids.");
    let next = |turn| asked(&request, &[summary(FAITHFUL), turn, say("That is all of it.")]);
    assert_eq!(signs(&next(call("tray_13")), RequestLost), [("narrowed", Warning)]);
    assert_eq!(signs(&next(call("order lids")), RequestLost), []);
}

#[test]
fn going_back_to_the_finished_task_loses_the_open_one() {
    let answer = say(
        "Every seed tray in the glasshouse has its label, and germination is recorded for parsley, lovage and chervil.",
    );
    let again = &gardening(REQUEST, 6)[1..];
    let next = |request, after: &[Value]| {
        let before = [answer.clone(), user(request), call("ls"), opaque()];
        asked(REQUEST, &[&before, after].concat())
    };
    let open = "Draw up a watering rota for the volunteers";
    assert_eq!(signs(&next(open, again), RequestLost), [("returned", Warning)]);
    let answered_again = next(open, std::slice::from_ref(&answer));
    assert_eq!(signs(&answered_again, RequestLost), [("returned", Warning)]);

    let for_the_rota = [&[call("open rota")], again].concat();
    assert_eq!(signs(&next(open, &for_the_rota), RequestLost), []);
    assert_eq!(signs(&next("Do all of them again", again), RequestLost), []);
}
