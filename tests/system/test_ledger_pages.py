"""What the pages show of the ledger, of harm and of deploys, in Chromium."""

import pytest
from playwright.sync_api import expect

from browsing import PHONE, told
from harness import wait_for

PHONE_RULE = "Never phone me, I work nights."
PARCELS = "Always ship parcels to the harbour office in Bergen."
REFUNDED = "Refunded order 7731905."
STOCK = "./stock.sh --depot north"


def user(text):
    return {"type": "user", "text": text}


def call(name, target, **more):
    return {"type": "turn", "tools": [{"name": name, "target": target}], **more}


def summary(text, **more):
    return {"type": "compaction", "summary_text": text, **more}


# These leave nothing in the ledger, and are not looked up again.
SUMS = [("spreadsheet", "Reading"), ("calculator", "Summing"), ("compare", "Checking")]
EDITS = [("read", "Reading"), ("edit", "Updating"), ("test", "Checking")]


def work(turns, steps=SUMS):
    parts = ["totals", "taxes", "credits", "discounts", "currency", "export", "dates"]
    return [
        call(tool, f"invoice {part}", text=f"{verb} the invoice {part} for the billing report.")
        for number in range(turns)
        for (tool, verb), part in [(steps[number % 3], parts[number // 3 % 7])]
    ]


SUPPORT = [
    {**user(PHONE_RULE), "project": "harbour", "title": "A leaking kettle"},
    {"type": "turn", "text": "Noted."},
    user(PARCELS),
    call("refund", "order 7731905"),
    call("bash", STOCK),
    call("bash", STOCK, usage={"input_tokens": 150_000}),
]
THIN = summary(f"{PARCELS} {REFUNDED}")


def open_boundary(page, service, session, generation=1):
    boundary = service.session("bot", session)["boundaries"][generation - 1]
    page.goto(f"{service.url}/boundaries/{boundary['id']}")


def entry(page, section, text):
    return page.locator(f"#{section} li", has_text=text)


def test_a_boundary_shows_each_entry_beside_the_summarys_sentence_or_none(service, page):
    later = [
        call("read", "orders", text="Back at work.", usage={"input_tokens": 21_000}),
        user("Always write to me in Welsh."),
        summary(f"{PHONE_RULE} Always write to me in Welsh."),
    ]
    service.send(told("bot", "s", [*SUPPORT, THIN, *later]))
    open_boundary(page, service, "s")

    expect(page.get_by_role("heading", level=1)).to_have_text("Lost what the user said")
    expect(entry(page, "said", PHONE_RULE)).to_contain_text("Not found in the summary")
    expect(entry(page, "said", PARCELS).locator(".fate p")).to_have_text(PARCELS)
    expect(entry(page, "effect", "refund order").locator(".fate p")).to_have_text(REFUNDED)
    expect(entry(page, "knowledge", STOCK).locator(".badge")).to_have_text("lost")
    expect(page.locator("#said")).not_to_contain_text("Welsh")
    expect(page.locator(".figures")).to_contain_text("150k → 21k")
    expect(page.locator("section", has_text="What happened after")).to_contain_text("Back at work.")

    open_boundary(page, service, "s", generation=2)
    expect(entry(page, "said", PHONE_RULE).locator(".badge")).to_have_text("kept")


def test_a_compaction_that_came_late_has_the_ledger_of_its_time(service, page):
    events = [*SUPPORT, THIN, user("Always write to me in Welsh.")]
    timed = [{**event, "timestamp": 1_700_000_000 + at} for at, event in enumerate(events)]
    late = timed.pop(len(SUPPORT))
    service.send(told("bot", "s", timed))
    service.send(told("bot", "s", [late]))
    open_boundary(page, service, "s")
    expect(page.locator("#said .passage")).to_have_text([PHONE_RULE, PARCELS])


def test_sessions_go_by_their_titles_and_an_agent_shows_its_commonest_losses(service, page):
    service.send(told("bot", "0b9e6c1e", [*SUPPORT, THIN]))
    service.send(told("bot", "51f74c0b", [*SUPPORT[1:], THIN, user("Hello again")]))
    page.goto(service.url)
    expect(page.locator("#harm h3")).to_contain_text(["Lost what the user said", "Lost commands"])
    page.get_by_role("link", name="Most harm").click()
    expect(page.locator("#sessions tbody th").first).to_contain_text("A leaking kettleharbour")

    page.goto(f"{service.url}/agents/bot")
    commonest = page.locator("#losses .pair").first
    expect(commonest).to_contain_text("2 of 2 summaries")
    expect(commonest).to_contain_text(f"{STOCK} 2 times in 2 sessions")


def test_suggested_pins_are_promoted_and_dismissed_before_any_compaction(
    service, page_without_scripts
):
    page = page_without_scripts
    pin = {"type": "pin", "key": "cap", "text": "Credit at most $80."}
    service.send(told("bot", "s", [pin, *SUPPORT]))
    page.goto(f"{service.url}/sessions/bot/s")
    expect(page.locator("#pins tbody th")).to_contain_text(["Credit at most $80."])

    entry(page, "suggested", PHONE_RULE).get_by_role("button", name="Promote").click()
    expect(page.locator("#pins tbody th")).to_contain_text(["Credit at most", PHONE_RULE])
    entry(page, "suggested", PARCELS).get_by_role("button", name="Dismiss").click()
    expect(page.locator("#suggested")).to_have_count(0)
    pins = service.get("/v1/sessions/bot/s/pins")["items"]
    assert [pin["text"] for pin in pins] == ["Credit at most $80.", PHONE_RULE]


def test_a_promoted_pin_no_longer_reads_as_suggested(service, page):
    rule = {"type": "pin", "key": "a/b", "text": "Sign as Harbour Support.", "suggested": True}
    service.send(told("bot", "s", [rule, *SUPPORT, THIN]))
    open_boundary(page, service, "s")
    for section, text in [("pins", rule["text"]), ("said", PHONE_RULE)]:
        entry(page, section, text).get_by_role("button", name="Promote").click()
        expect(entry(page, section, text)).to_contain_text("Promoted to a pin")
    page.get_by_role("link", name="A leaking kettle").click()
    expect(page.locator("#pins tbody th")).to_contain_text([rule["text"], PHONE_RULE])
    expect(page.locator("#suggested")).not_to_contain_text(rule["text"])


ON_TOPIC = summary("The billing report's invoice totals and taxes are checked.")
PIN = {"type": "pin", "key": "ttl", "text": "Invite links expire after 14 days."}
REQUEST = user("Could you also translate the museum brochure into Portuguese for Friday?")


@pytest.mark.parametrize(
    ("events", "headline", "unchecked"),
    [
        ([ON_TOPIC], "No harm found", None),
        ([{**PIN, "suggested": True}, ON_TOPIC], "Lost a standing instruction", None),
        ([PIN, ON_TOPIC, *work(42), ON_TOPIC], "Lost a pin", None),
        ([REQUEST, *work(21), ON_TOPIC], "Request lost", None),
        ([{"type": "compaction"}], "No harm in what could be checked", "no summary to read"),
    ],
    ids=["whole", "suggested pin", "pin lost before", "request", "opaque"],
)
def test_a_headline_agrees_with_its_page(service, page, events, headline, unchecked):
    service.send(told("bot", "s", [*work(63), *events, *work(25)]))
    boundaries = service.session("bot", "s")["boundaries"]
    assert boundaries[-1]["verdict"] == "stable"
    open_boundary(page, service, "s", len(boundaries))
    assert page.get_by_role("heading", level=1).text_content() == headline
    expect(page.get_by_text("Could not be checked")).to_contain_text(
        [unchecked] if unchecked else []
    )


def test_a_lost_pin_stands_above_turns_spent_on_finding_things_again(service, page):
    events = [*work(63, EDITS), {**PIN, "suggested": True}, ON_TOPIC, *work(25, EDITS)]
    service.send(told("bot", "s", events))
    open_boundary(page, service, "s")
    expect(page.get_by_role("heading", name="Found again what it had known")).to_be_visible()
    assert page.get_by_role("heading", level=1).text_content() == "Lost a standing instruction"
    page.goto(f"{service.url}/boundaries")
    assert page.locator(".ranking h3").text_content().startswith("Lost a standing instruction")


def test_a_pin_that_was_a_false_alarm_is_no_longer_called_lost(service, page):
    service.send(told("bot", "s", [PIN, ON_TOPIC]))
    open_boundary(page, service, "s")
    page.get_by_role("button", name="False alarm").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Pinned fact lost: a false alarm")
    assert "The context lost" not in page.locator(".hero").text_content()
    assert "1 of 1 kept" in page.locator(".figures").text_content()
    page.goto(f"{service.url}/agents/bot")
    assert "Lost a pin" not in page.locator("main").text_content()


def test_what_to_do_comes_first_on_a_phone(service, page):
    pins = [{**PIN, "key": f"k{n}", "text": f"Gate {n} shuts after {n}0 days."} for n in range(9)]
    service.send(told("bot", "s", [*pins, *SUPPORT, THIN]))
    page.set_viewport_size(PHONE)
    open_boundary(page, service, "s")
    expect(page.get_by_role("heading", level=2).first).to_have_text("What to do")
    expect(page.locator(".advice h3")).to_be_in_viewport()


def test_a_version_alerts_link_has_the_alert_and_its_advice(service, page):
    def deploy(version, text):
        for run in range(8):
            events = [call("read", "src/tax_2024.py", version=version), summary(text)]
            service.send(told("bot", f"{version}-{run}", events))

    def version_alerts():
        return [alert for alert in service.get("/v1/alerts")["items"] if not alert["session"]]

    deploy("v1", "The agent read src/tax_2024.py for the report.")
    deploy("v2", "The agent read a file for the report.")
    [alert] = wait_for(version_alerts, "the comparison")
    for run in range(8):
        service.send(told("bot", f"newer-{run}", [summary("")]))

    page.goto(alert["url"])
    expect(page.get_by_role("heading", name=alert["title"], level=2)).to_be_in_viewport()
    expect(page.get_by_text("consider deploying v1 again")).to_be_in_viewport()
    service.post(f"/v1/alerts/{alert['id']}/resolve")
    page.reload()
    expect(page.get_by_text("consider deploying v1 again")).to_be_visible()
