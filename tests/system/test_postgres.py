"""seamwatch on a real PostgreSQL."""

import gzip
import os
import re
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count
from urllib.error import HTTPError

import pytest

from commands import fails, serve_demo, succeeds
from harness import REPOSITORY, wait_for
from postgres import USER, running_cluster

USUAL = {
    "type": "fingerprint",
    "tools": {"lookup_order": 12, "track_parcel": 8, "answer": 6},
    "vocabulary": {"order": 14, "parcel": 9, "delivery": 7, "address": 4},
}
STRANGE = {"type": "fingerprint", "tools": {"drop_table": 26}, "vocabulary": {"schema": 13}}
DRIFTING = [*[USUAL] * 6, {"type": "compaction"}, STRANGE]


def of(session, events, agent="shop"):
    return [{**event, "agent": agent, "session": session} for event in events]


def refusal(request):
    with pytest.raises(HTTPError) as refused:
        request()
    return refused.value


@pytest.fixture(scope="module")
def cluster():
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture
def database(cluster):
    return cluster.create_database()


# The limit has room for compiling them.
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("tests", ["--lib -- service:: store::", "--test it"])
def test_the_rust_tests_pass(cluster, database, tests):
    env = {**os.environ, "SEAMWATCH_TEST_POSTGRES": database}
    succeeds("cargo", "test", "--locked", *tests.split(), cwd=REPOSITORY, env=env)

    stores = cluster.query(database, "SELECT count(*) FROM pg_tables WHERE tablename = 'events'")
    assert int(stores) > 0, "no test used PostgreSQL"


def make_certificate(folder, name, *options):
    certificate, key = folder / f"{name}.crt", folder / f"{name}.key"
    request = "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    succeeds(
        *request.split(), "-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *options
    )
    return certificate, key


def test_tls_verifies_the_root_and_the_host(binary, serve, tmp_path):
    root, root_key = make_certificate(tmp_path, "root")
    other_root, _ = make_certificate(tmp_path, "other")
    server = make_certificate(
        tmp_path,
        "server",
        *("-CA", root, "-CAkey", root_key),
        *("-addext", "basicConstraints=critical,CA:FALSE"),
        *("-addext", "subjectAltName=DNS:localhost"),
    )
    with running_cluster(tls=server) as cluster:
        by_address = cluster.create_database()
        by_name = by_address.replace("127.0.0.1", "localhost")
        verified = "?sslmode=verify-full&sslrootcert="

        service = serve("--database", f"{by_name}{verified}{root}")
        service.send(of("s", DRIFTING))
        assert service.session("shop", "s")["boundaries"][0]["verdict"] == "drifted"

        def why_not(url):
            return fails(binary, "check", "--database", url)

        assert "UnknownIssuer" in why_not(f"{by_name}{verified}{other_root}")
        assert "not valid for name" in why_not(f"{by_address}{verified}{root}")
        assert "no encryption" in why_not(f"{by_address}?sslmode=disable")

        # The address keeps the connection on this machine, under the name of another.
        remote = by_address.replace("127.0.0.1", "db.invalid") + "?hostaddr=127.0.0.1"
        assert "UnknownIssuer" in why_not(remote)
        assert "sslrootcert" in why_not(remote)
        assert "not valid for name" in why_not(f"{remote}&sslrootcert={root}")
        for unverified in [by_address, f"{remote}&sslmode=prefer"]:
            succeeds(binary, "check", "--database", unverified)


class Writer:
    """Sends one session's turns in order, each until it is acknowledged, as an agent would."""

    def __init__(self, service, session):
        self.session = session
        self.acknowledged = 0
        self.refusals = set()
        self._service = service

    def run(self, stop):
        for number in count():
            turn = of(self.session, [{"type": "turn", "id": str(number)}])
            while not self._send(turn):
                stop.wait(0.05)
                if stop.is_set():
                    return
            self.acknowledged += 1
            if stop.is_set():
                return

    def _send(self, events):
        try:
            self._service.post("/v1/events", events)
        except HTTPError as error:
            self.refusals.add((error.code, "Retry-After" in error.headers))
            return False
        return True


@pytest.mark.parametrize("crash", [False, True], ids=["shutdown", "crash"])
def test_a_restart_gives_503_and_then_recovery(binary, serve, cluster, database, crash):
    service = serve("--database", database)
    writers = [Writer(service, f"s{number}") for number in range(4)]
    stop = threading.Event()

    def await_progress():
        goals = [(writer, writer.acknowledged + 10) for writer in writers]
        wait_for(lambda: all(writer.acknowledged >= goal for writer, goal in goals), "commits")

    with ThreadPoolExecutor(len(writers)) as pool:
        running = [pool.submit(writer.run, stop) for writer in writers]
        try:
            await_progress()
            cluster.stop(crash=crash)
            try:
                for path in ["/readyz", "/v1/sessions"]:
                    refused = refusal(lambda path=path: service.get(path))
                    assert (refused.code, int(refused.headers["Retry-After"]) > 0) == (503, True)
                assert service.get("/healthz") == "ok\n"
                wait_for(lambda: all(writer.refusals for writer in writers), "refusals")
            finally:
                cluster.start()
            await_progress()
        finally:
            stop.set()
    for task in running:
        task.result()

    for writer in writers:
        assert writer.refusals == {(503, True)}
        # A turn that was refused as the writer stopped may or may not have been committed.
        service.send(of(writer.session, [{"type": "turn", "id": str(writer.acknowledged)}]))
        assert service.session("shop", writer.session)["turns"] == writer.acknowledged + 1
    service.send(of("later", DRIFTING))
    assert len(service.get("/v1/alerts?session=later")["items"]) == 1
    succeeds(binary, "check", "--database", database)


def test_replicas_start_together_as_a_role_that_only_owns_the_database(serve, cluster, database):
    name = database.rpartition("/")[2]
    cluster.query(database, f"CREATE ROLE owner LOGIN; ALTER DATABASE {name} OWNER TO owner")
    as_owner = database.replace(f"{USER}@", "owner@")

    with ThreadPoolExecutor(4) as pool:
        replicas = list(pool.map(lambda _: serve("--database", as_owner), range(4)))

    for replica in replicas:
        replica.send(of("s", [USUAL]))
    assert replicas[0].session("shop", "s")["events"] == 4


def total(replica, name):
    samples = re.findall(rf"^{name}(?:{{.*}})? (\S+)$", replica.get("/metrics"), re.MULTILINE)
    return sum(map(float, samples))


def test_replicas_share_a_session_and_their_counters_add_up(serve, database):
    replicas = [serve("--database", database) for _ in range(2)]

    # Each replica gets every other event, and each sees one of the sessions drift.
    for first, session in enumerate(["a", "b"]):
        for place, event in enumerate(of(session, DRIFTING), start=first):
            reply = replicas[place % 2].send([event])
        assert [advice["session"] for advice in reply["recommendations"]] == [session]
        seen = [replica.session("shop", session) for replica in replicas]
        assert seen[0] == seen[1]
        assert seen[0]["boundaries"][0]["verdict"] == "drifted"

    # One waits for what the other took, although it stores nothing itself.
    events = of("c", [{**event, "id": str(place)} for place, event in enumerate(DRIFTING)])
    replicas[0].post("/v1/events", events)
    reply = replicas[1].send(events)
    assert (reply["accepted"], len(reply["recommendations"])) == (0, 1)

    def each(name):
        return [total(replica, name) for replica in replicas]

    # A replica counts just after its commit, so the other may answer first.
    wait_for(lambda: sum(each("seamwatch_alerts_raised_total")) >= 3, "the alerts to be counted")
    assert sum(each("seamwatch_alerts_raised_total")) == 3
    assert each("seamwatch_events_total") == [2 * len(DRIFTING), len(DRIFTING)]


def everything(service, token):
    """What the API shows of the whole store."""

    def get(path):
        return service.get(path, headers={"Authorization": f"Bearer {token}"})

    lists = ["sessions", "boundaries", "alerts", "tombstones"]
    shown = {name: get(f"/v1/{name}?limit=1000")["items"] for name in lists}
    # An alert about a whole agent is raised in the background, at no fixed moment.
    shown["alerts"] = [alert for alert in shown["alerts"] if alert.get("session")]
    shown["silences"] = get("/v1/silences")["items"]
    assert all(shown.values()), "a comparison of empty lists would show nothing"
    for session in shown["sessions"]:
        path = f"/v1/sessions/{session['agent']}/{session['session']}"
        shown[path] = get(path)
    return shown


def row_counts(file):
    with closing(sqlite3.connect(file)) as store:
        tables = store.execute("SELECT name FROM sqlite_schema WHERE type = 'table'").fetchall()
        return {
            table: store.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for (table,) in tables
            if not table.startswith("sqlite_")
        }


def test_migrate_moves_a_store_whole(binary, serve, cluster, database, tmp_path):
    file = tmp_path / "store.db"
    demo, demo_file = serve_demo(serve, tmp_path)
    succeeds(binary, "backup", file, "--database", demo_file)
    demo.kill()

    def command(line, store):
        return succeeds(binary, *line.split(), "--database", store).strip()

    admin = command("tokens create admin --scope admin", file)
    revoked = command("tokens create revoked --scope admin", file)
    limited = command("tokens create limited --scope read --agent coder", file)
    command("tokens revoke revoked", file)

    def holding(token):
        return {"headers": {"Authorization": f"Bearer {token}"}}

    def send(service, events):
        return service.post("/v1/events?wait=true", events, **holding(admin))

    flags = ("--public-url", "https://seamwatch.example.com", "--database")
    old = serve(*flags, str(file))
    first, second, *_ = old.get("/v1/alerts?state=firing&agent=coder", **holding(admin))["items"]
    old.post(f"/v1/alerts/{first['id']}/acknowledge", {"note": "on it"}, **holding(admin))
    old.post(f"/v1/alerts/{second['id']}/resolve", {"resolution": "false_alarm"}, **holding(admin))
    old.post("/v1/silences", {"agent": "notes", "duration": "1d"}, **holding(admin))
    deletion = [
        {"type": "forget", "record": "n1"},
        {"type": "compaction", "id": "c1", "records_before": 10, "records_after": 9},
    ]
    receipt = send(old, of("store", deletion, "notes"))["receipts"]["c1"]
    for number in range(10):
        send(old, of(f"history-{number}", [USUAL] * 30))
    command("calibrate --agent shop --name march", file)
    # The newest session goes, so that its id is one that only a tombstone still holds.
    send(old, of("erased", [USUAL]))
    old.get("/v1/sessions/shop/erased", method="DELETE", **holding(admin))
    before = everything(old, admin)
    old.kill()

    succeeds(binary, "migrate", "--database", file, "--to", database)

    counts = row_counts(file)
    assert counts == {t: int(cluster.query(database, f"SELECT count(*) FROM {t}")) for t in counts}
    for line in ["export", "tokens list"]:
        assert command(line, database) == command(line, file)
    command("check", database)

    new = serve(*flags, database)
    assert everything(new, admin) == before
    assert refusal(lambda: new.get("/v1/sessions", **holding(revoked))).code == 401
    visible = new.get("/v1/sessions", **holding(limited))["items"]
    assert {session["agent"] for session in visible} == {"coder"}
    assert refusal(lambda: new.get("/v1/sessions/shop/erased", **holding(admin))).code == 410

    send(new, of("store", [{"type": "memory", "records": 9, "receipt": receipt}], "notes"))
    (boundary,) = new.get("/v1/sessions/notes/store", **holding(admin))["boundaries"]
    assert boundary["barrier"] == "proven"

    send(new, of("afterwards", DRIFTING))
    (boundary,) = new.get("/v1/sessions/shop/afterwards", **holding(admin))["boundaries"]
    assert (boundary["verdict"], boundary["calibration"]) == ("drifted", "march")
    assert len(new.get("/v1/alerts?session=afterwards", **holding(admin))["items"]) == 1
    reused = "SELECT count(*) FROM sessions JOIN tombstones ON id = session_id"
    assert cluster.query(database, f"{reused} WHERE sessions.session = 'afterwards'") == "0"


def test_migrate_refuses_a_file_in_use_and_a_target_that_is_not_empty(
    binary, serve, cluster, database
):
    service = serve()
    service.send(of("s", DRIFTING))
    migrate = (binary, "migrate", "--database", service.folder / "seamwatch.db", "--to", database)

    assert "in use" in fails(*migrate)
    assert cluster.query(database, "SELECT to_regclass('events') IS NULL") == "t"
    assert service.send(of("s", [USUAL]))["accepted"] == 1

    service.kill()
    succeeds(*migrate)
    assert "not empty" in fails(*migrate)
    assert int(cluster.query(database, "SELECT count(*) FROM events")) == len(DRIFTING) + 1


def test_migrate_leaves_the_file_of_an_earlier_release_as_it_is(binary, database, tmp_path):
    sample = REPOSITORY / "tests/fixtures/stores/0.1.0/sqlite/store.gz"
    file, stored = tmp_path / "store.db", gzip.decompress(sample.read_bytes())
    file.write_bytes(stored)
    succeeds(binary, "migrate", "--database", file, "--to", database)
    assert file.read_bytes() == stored
    exports = {succeeds(binary, "export", "--database", store) for store in (file, database)}
    assert len(exports) == 1
    succeeds(binary, "check", "--database", database)
