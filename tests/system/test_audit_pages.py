"""What the pages show of the forgetting audit, in Chromium."""

from browsing import told

RECORDS = [f"n{number}" for number in range(10)]


def open_deletion(page, service, reading, *, with_receipt=True):
    """Announces that n0 and n1 go, and then reads the store."""
    forgets = [{"type": "forget", "record": record, "reason": "expired"} for record in RECORDS[:2]]
    cut = {"type": "compaction", "id": "c1", "records_before": 10, "records_after": 8}
    first = {"type": "memory", "records": 10, "ids": RECORDS}
    receipts = service.send(told("notes", "s", [first, *forgets, cut]))["receipts"]
    receipt = {"receipt": receipts["c1"]} if with_receipt else {}
    service.send(told("notes", "s", [{"type": "memory", **reading, **receipt}]))
    [boundary] = service.session("notes", "s")["boundaries"]
    page.goto(f"{service.url}/boundaries/{boundary['id']}")


def text(page, selector):
    return page.locator(selector).text_content()


def test_records_that_vanished_or_stayed_are_named(service, page):
    open_deletion(page, service, {"records": 8, "ids": RECORDS[1:9]})
    assert page.get_by_role("list", name="Vanished with no forget").text_content() == "n9"
    assert page.get_by_role("list", name="still there").text_content() == "n1"
    assert "Gone as announced: expiredn0" in text(page, "main")
    assert "proven" not in text(page, "main")


def test_a_deletion_that_was_not_carried_out_counts_what_stayed(service, page):
    open_deletion(page, service, {"records": 9, "ids": RECORDS[1:]})
    assert "1 stayed" in text(page, ".figures")
    assert text(page, "section:has(.amiss) h3") == "1 record"


def test_only_ids_account_for_every_record(service, page):
    open_deletion(page, service, {"records": 8, "ids": RECORDS[2:]})
    assert text(page, "h1") == "Every record is accounted for"
    assert "Could not be checked" not in text(page, "main")


def test_counts_and_a_receipt_prove_only_the_order(service, page):
    open_deletion(page, service, {"records": 8})
    assert text(page, "h1") == "The counts of records match"
    assert "Could not be checked: which records went" in text(page, ".hero")
    assert "Announced as forgotten: expiredn0n1" in text(page, "main")
    page.goto(f"{service.url}/agents/notes")
    assert "Counts match: 1 with order proven" in text(page, ".figures")


def test_ids_without_a_receipt_do_not_prove_the_order(service, page):
    open_deletion(page, service, {"records": 8, "ids": RECORDS[2:]}, with_receipt=False)
    assert "Could not be checked: that the forgets were safe first" in text(page, ".hero")
    assert "Ids match, order unproven" in text(page, ".figures")
