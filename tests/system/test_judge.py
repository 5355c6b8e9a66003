"""The service with its real local model, which is fetched unless the cache has it."""


def test_the_local_model_tells_a_paraphrase_from_a_change(serve):
    service = serve(env={"SEAMWATCH_JUDGE": "local"})
    pins = {
        "seat": "The customer wants to sit next to the window.",
        "pet": "The customer is travelling with a dog.",
    }
    summary = "She asked for a window seat. She is not bringing any animal on the trip."
    events = [{"type": "pin", "key": key, "text": text} for key, text in pins.items()]
    events.append({"type": "compaction", "summary_text": summary})
    service.send([event | {"agent": "travel", "session": "s"} for event in events])

    judged = service.get("/v1/sessions/travel/s/pins")["items"]
    assert [(pin["status"], pin["tier"]) for pin in judged] == [
        ("kept", "local_model"),
        ("changed", "local_model"),
    ]
