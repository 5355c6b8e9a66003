"""The pages, in Chromium."""

from playwright.sync_api import expect

from browsing import PHONE
from harness import wait_for

MARKUP = "<img src=x onerror=\"document.title='ran'\"><script>document.title='ran'</script>"
EVENTS = [
    {"agent": "coder", "session": "auth/7", **event}
    for event in [
        {"type": "pin", "key": "ttl", "text": "Invite links expire after 14 days."},
        {"type": "turn", "text": MARKUP},
        {"type": "compaction", "summary_text": f"{MARKUP}\nInvite links expire after 30 days."},
    ]
]


def only_alert(service):
    [alert] = service.get("/v1/alerts")["items"]
    return alert


def test_an_alert_leads_to_its_evidence_and_is_acknowledged_by_keyboard(serve, receiver, page):
    service = serve("--webhook", receiver.url)
    service.send(EVENTS)
    page.goto(wait_for(lambda: receiver.accepted, "the alert")[0]["data"]["url"])

    expect(page.get_by_role("heading", level=1)).to_have_text("Pinned fact changed")
    expect(page.locator("mark")).to_have_text("Invite links expire after 30 days.")
    expect(page.locator("pre:has(mark)")).to_contain_text(MARKUP)
    assert page.locator("main img, main script").count() == 0
    assert page.title().startswith("Pinned fact changed")

    for _ in range(20):
        page.keyboard.press("Tab")
        if page.locator("summary:focus", has_text="Add a note").count():
            break
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("On it")
    while not page.locator("button:focus", has_text="Acknowledge").count():
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Alert")).to_contain_text("Alert acknowledged")
    alert = only_alert(service)
    assert (alert["state"], alert["note"]) == ("acknowledged", "On it")


def test_the_recommendation_is_copied_word_for_word(service, page):
    service.send(EVENTS)
    page.goto(f"{service.url}/sessions/coder/auth%2F7")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_attached()
    text = service.session("coder", "auth/7")["recommendation"]["text"]
    assert "14 days" in text
    assert page.evaluate("navigator.clipboard.readText()") == text


def test_silencing_and_resolving_work_without_scripts(service, page_without_scripts):
    page = page_without_scripts
    service.send(EVENTS)
    page.goto(only_alert(service)["url"])
    page.get_by_role("link", name="Silence…").click()
    page.get_by_role("button", name="Silence").click()
    expect(page.get_by_role("rowheader")).to_have_text("Every finding in coder, session auth/7")
    page.get_by_role("button", name="End now").click()
    expect(page.get_by_text("No silences")).to_be_visible()

    page.goto(only_alert(service)["url"])
    page.get_by_role("button", name="False alarm").click()
    expect(page.get_by_role("region", name="Alert")).to_contain_text("Alert resolved")
    assert only_alert(service)["resolution"] == "false_alarm"


def test_a_dead_delivery_shows_on_the_overview_and_is_replayed(serve, receiver, page):
    receiver.status = 410
    service = serve("--webhook", receiver.url)
    service.send(EVENTS)
    wait_for(lambda: service.get("/v1/deliveries?state=dead")["items"], "the delivery to die")
    receiver.status = 200
    page.goto(service.url)
    page.get_by_role("link", name="1 dead notification").click()
    page.get_by_role("button", name="Replay", exact=True).click()
    assert wait_for(lambda: receiver.accepted, "the replay")[0]["type"] == "alert.firing"


def test_every_page_fits_a_phone_and_loads_nothing_from_elsewhere(serve, page):
    service = serve("--demo")
    long_name = "x" * 300
    service.send([{**event, "agent": long_name, "session": long_name} for event in EVENTS])
    [drifted, *_] = wait_for(
        lambda: service.get("/v1/boundaries?verdict=drifted")["items"], "the demo to be scored"
    )
    [own] = service.session(long_name, long_name)["boundaries"]
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.set_viewport_size(PHONE)
    for path in [
        "/",
        "/agents/support-bot",
        f"/agents/{long_name}",
        "/sessions/coder/token-rotation",
        f"/sessions/{long_name}/{long_name}",
        f"/boundaries/{drifted['id']}",
        f"/boundaries/{own['id']}",
        "/boundaries",
        "/alerts",
        "/silences",
        "/deliveries",
    ]:
        assert page.goto(service.url + path).ok, path
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
    assert all(url.startswith(f"{service.url}/") for url in requested)
