"""Alerts, silences and deliveries, in Chromium."""

import pytest
from playwright.sync_api import expect

from browsing import PHONE, told
from harness import PATIENCE, wait_for

RULE = {"type": "pin", "key": "force", "forbid": "push --force"}
PUSH = {"type": "turn", "tools": [{"name": "git", "target": "push --force"}]}
LOST_PIN = [
    {"type": "pin", "key": "ttl", "text": "Invite links expire after 7 days."},
    {"type": "compaction", "summary_text": "The invoice export is written and its tests pass."},
]


def events(session, *fields, agent="coder"):
    return told(agent, session, fields)


def broken_rules(count, agent="coder"):
    """Alerts that belong to no boundary."""
    return [event for n in range(count) for event in events(f"s{n}", RULE, PUSH, agent=agent)]


def alerts(service, query=""):
    return service.get(f"/v1/alerts?{query}")["items"]


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.fixture(params=[True, False], ids=["scripts", "no scripts"])
def any_page(request, browser):
    """Unlike `page`, it may be given a status of 400 or more, which a browser logs as an error."""
    with browser.new_context(java_script_enabled=request.param) as context:
        context.set_default_timeout(PATIENCE * 1000)
        yield context.new_page()


def test_a_second_click_where_acknowledge_was_does_nothing(service, any_page):
    page = any_page
    service.send(broken_rules(1))
    page.goto(f"{service.url}/alerts")
    acknowledge = button(page.locator(".alerts"), "Acknowledge")
    point = centre(acknowledge)
    acknowledge.dblclick()
    expect(page.get_by_role("status")).to_be_visible()
    button(page.locator(".alerts"), "Resolve").hover()
    page.mouse.click(*point)
    page.reload()
    assert [alert["state"] for alert in alerts(service)] == ["acknowledged"]


def test_an_alert_that_moves_under_the_pointer_is_out_of_reach_at_first(service, page):
    service.send(broken_rules(2))
    page.goto(f"{service.url}/alerts?state=firing")
    resolve = button(page.locator(".alerts"), "Resolve").first
    point = centre(resolve)
    resolve.click()
    expect(page.get_by_role("status")).to_contain_text("Resolved 1 alert.")
    # Held at its start, however slow this machine is.
    hit = page.evaluate(
        """([x, y]) => {
            const next = document.querySelector(".alerts [value=resolve]");
            const settled = next.cloneNode(true);
            next.replaceWith(settled);
            settled.getAnimations().forEach((animation) => animation.pause());
            return document.elementFromPoint(x, y) === settled;
        }""",
        point,
    )
    assert centre(resolve) == point
    assert not hit


def test_a_false_alarm_withdraws_the_advice_and_can_be_undone(service, any_page):
    page = any_page
    service.send(events("s", RULE, {"type": "checkpoint", "ref": "3f2a"}, PUSH))
    page.goto(f"{service.url}/sessions/coder/s")
    expect(page.locator("#recover")).to_have_text("seamwatch recover coder/s")
    button(page, "False alarm").click()
    expect(page.get_by_role("status")).to_contain_text("Marked 1 alert as a false alarm.")
    expect(page.locator("main")).not_to_contain_text("Roll back")
    button(page, "Undo").click()
    expect(page.locator("main")).to_contain_text("Roll back")
    assert alerts(service)[0]["state"] == "firing"


def test_enter_saves_a_note_alone_and_notes_add_up(service, any_page):
    page = any_page
    service.send(broken_rules(1))
    service.post(f"/v1/alerts/{alerts(service)[0]['id']}/acknowledge", {"note": "Looking"})
    page.goto(f"{service.url}/sessions/coder/s0")
    page.get_by_text("Add a note").click()
    page.get_by_role("textbox", name="Note").fill("It is the <deploy> script")
    page.keyboard.press("Enter")
    notes = page.get_by_role("list", name="Notes").get_by_role("listitem")
    expect(notes).to_contain_text(["Looking", "It is the <deploy> script"])
    assert alerts(service)[0]["state"] == "acknowledged"


def test_a_stale_page_cannot_close_an_alert_that_has_got_worse(service, any_page):
    page = any_page
    service.send(events("s", RULE, *LOST_PIN))
    page.goto(alerts(service)[0]["url"])
    service.send(events("s", PUSH))
    page.get_by_text("Add a note").click()
    page.get_by_role("textbox", name="Note").fill("Pin sent again")
    button(page, "Resolve").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("Nothing was changed")
    expect(page.locator("main")).to_contain_text("push --force")
    expect(page.get_by_role("textbox", name="Note")).to_have_value("Pin sent again")
    assert alerts(service)[0]["state"] == "firing"
    button(page, "Resolve").click()
    expect(page.get_by_role("region", name="Alert")).to_contain_text("Alert resolved")
    assert alerts(service)[0]["note"] == "Pin sent again"


def test_sixty_alerts_of_one_agent_are_cleared_at_once_and_brought_back(service, page):
    service.send(broken_rules(60) + broken_rules(2, agent="shop"))
    page.goto(f"{service.url}/alerts?open=true")
    expect(page.get_by_text("62 firing, 0 acknowledged, 0 resolved.")).to_be_visible()
    page.get_by_role("combobox", name="Agent").select_option(label="coder (60 open)")
    button(page, "Filter").click()
    expect(page.get_by_role("list", name="Filters").get_by_role("link")).to_have_count(2)

    page.get_by_label("Select all", exact=True).check()
    button(page.locator("#bulk"), "Resolve").click()
    expect(page.get_by_role("status")).to_contain_text("Resolved 60 alerts.")
    assert [alert["agent"] for alert in alerts(service, "open=true")] == ["shop", "shop"]
    button(page, "Undo").click()
    expect(page.get_by_text("60 firing, 0 acknowledged, 0 resolved.")).to_be_visible()


def test_an_alert_in_a_list_gives_its_sessions_title(service, page):
    service.send(events("0b9e6c1e", {**RULE, "title": "Cut the release"}, PUSH))
    page.goto(f"{service.url}/alerts")
    page.get_by_role("link", name="Cut the release").click()
    expect(page).to_have_url(f"{service.url}/sessions/coder/0b9e6c1e")


def test_a_list_keeps_its_scroll_position_and_focus(service, page):
    service.send(broken_rules(30))
    page.goto(f"{service.url}/alerts?open=true")
    rows = page.locator(".alerts > li")
    for action, focused in (("Acknowledge", 20), ("Resolve", 21)):
        expected = rows.nth(focused).get_attribute("id")
        button(rows.nth(20), action).hover()
        position = page.evaluate("scrollY")
        button(rows.nth(20), action).click()
        expect(page.get_by_role("status")).to_contain_text(f"{action}d 1 alert.")
        expect(page.locator(f"#{expected}")).to_be_focused()
        assert page.evaluate("scrollY") == position > 0


def test_a_silence_says_what_it_matches_and_a_double_click_makes_one(service, any_page):
    page = any_page
    service.send(broken_rules(2))
    page.goto(f"{service.url}/silences")
    matches = page.get_by_role("status", name="What it matches")
    page.get_by_label("Note").fill("New prompt")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("name at least one")

    page.get_by_label("Agent").fill("codr")
    page.keyboard.press("Enter")
    expect(matches).to_contain_text("It matches no known session.")
    page.get_by_label("Agent").fill("coder ")
    button(page, "Silence").click()
    expect(matches).to_contain_text("It matches 2 sessions and holds 2 open alerts.")
    assert service.get("/v1/silences")["items"] == []

    button(page, "Silence").dblclick()
    expect(page.get_by_text("The silence has started.")).to_be_visible()
    [silence] = service.get("/v1/silences")["items"]
    assert (silence["agent"], silence["note"]) == ("coder", "New prompt")


def test_a_failing_delivery_is_shown_on_its_alert_and_retried_by_hand(serve, receiver, page):
    receiver.status = 503
    service = serve("--webhook", receiver.url, config='alerts.retry_delays = ["1h"]')
    service.send(broken_rules(1))
    wait_for(lambda: service.get("/v1/receivers")["items"][0]["failing"], "the failure")
    receiver.status = 200
    page.goto(f"{service.url}/alerts")
    page.get_by_role("link", name="Still trying to reach webhook").click()
    button(page, "Retry now").click()
    wait_for(lambda: service.get("/v1/deliveries?state=delivered")["items"], "the retry")
    page.goto(f"{service.url}/alerts")
    expect(page.get_by_role("link", name="Sent to webhook")).to_be_visible()


def test_a_paused_receiver_is_explained(serve, receiver, page):
    receiver.status, receiver.retry_after = 429, 1800
    service = serve("--webhook", receiver.url)
    service.send(broken_rules(1))
    wait_for(lambda: service.get("/v1/receivers")["items"][0]["paused_until"], "the pause")
    page.goto(service.url)
    expect(page.get_by_role("list", name="Receivers")).to_contain_text("webhook is paused")
    expect(page.locator(".alerts")).to_contain_text("webhook, which asked for a pause that ends in")


def test_a_removed_receiver_leaves_no_banner_and_can_be_discarded(serve, receiver, page, tmp_path):
    receiver.status = 410
    database = ("--database", str(tmp_path / "store.db"))
    service = serve(*database, "--webhook", receiver.url)
    service.send(broken_rules(1))
    wait_for(lambda: service.get("/v1/deliveries?state=dead")["items"], "the delivery to die")
    service.kill()

    page.goto(serve(*database).url)
    expect(page.get_by_role("list", name="Receivers")).to_have_count(0)
    page.get_by_role("link", name="Did not reach webhook").click()
    expect(page.get_by_text("webhook is no longer in the config")).to_be_visible()
    button(page, "Discard").click()
    expect(page.get_by_role("status")).to_contain_text("Discarded 1 notification.")
    expect(page.get_by_role("list", name="Receivers")).to_have_count(0)


def test_every_button_of_an_alert_fits_a_phone(service, page):
    service.send(broken_rules(1))
    page.set_viewport_size(PHONE)
    page.goto(f"{service.url}/alerts")
    page.get_by_text("Add a note").click()
    expect(page.get_by_role("link", name="Silence…")).to_be_visible()
    buttons = page.locator("main button:visible").all()
    assert len(buttons) >= 8
    for each in buttons:
        box = each.bounding_box()
        assert 0 <= box["x"] <= PHONE["width"] - box["width"]
        assert each.evaluate("(button) => button.scrollWidth <= button.clientWidth")
