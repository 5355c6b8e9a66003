"""The metrics, rules and dashboards, against a real Prometheus and Grafana's SDK."""

import itertools
import json
import math
import re
import subprocess
from urllib.parse import urlencode

import pytest
import yaml
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models import dashboard as grafana
from grafana_foundation_sdk.models.prometheus import Dataquery

from harness import REPOSITORY, fetch, free_port, wait_for

FOLDER = REPOSITORY / "dashboards"
RULES = FOLDER / "prometheus/rules.yml"
DASHBOARDS = {path.stem: json.loads(path.read_text()) for path in sorted(FOLDER.glob("*.json"))}
QUERIES = {
    f"{name}-{panel['id']}{target['refId']}": target["expr"]
    for name, dashboard in DASHBOARDS.items()
    for panel in dashboard["panels"]
    for target in panel.get("targets", [])
}


def promtool(*arguments, **options):
    done = subprocess.run(["promtool", *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def metric_types(service):
    return dict(re.findall(r"^# TYPE (\w+) (\w+)$", service.get("/metrics"), re.MULTILINE))


@pytest.fixture(scope="module")
def demo(serve_for_module):
    service = serve_for_module("--demo")
    wait_for(lambda: "seamwatch_version_regressed" in metric_types(service), "the comparison")
    return service


@pytest.fixture(scope="module")
def all_metrics(demo, serve_for_module):
    """The demo has no receiver, so an idle service supplies the metrics of one."""
    idle = serve_for_module("--webhook", f"{demo.url}/unused")
    return metric_types(demo) | metric_types(idle)


@pytest.fixture(scope="module")
def query(demo, tmp_path_factory):
    """Runs a panel's query on a Prometheus that scrapes the demo as if it were two replicas."""
    folder = tmp_path_factory.mktemp("prometheus")
    config = yaml.safe_load((FOLDER / "prometheus/prometheus.yml").read_text())
    config["global"]["scrape_interval"] = "2s"
    config["rule_files"] = [str(RULES)]
    config["scrape_configs"][0]["static_configs"] = [
        {"targets": [demo.address], "labels": {"instance": replica}} for replica in "ab"
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression, agent=".*"):
        expression = expression.replace("$agent", agent).replace("$__rate_interval", "10m")
        reply = fetch(f"http://{address}/api/v1/query?{urlencode({'query': expression})}")
        return [float(series["value"][1]) for series in reply["data"]["result"]]

    # Debian's build would otherwise use the machine's own config and data.
    paths = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    with subprocess.Popen(["prometheus", f"--web.listen-address={address}", *paths]) as process:
        try:
            wait_for(lambda: query("sum(seamwatch_database_up)") == [2], "the first scrapes")
            # A latency has no quantiles until something happens between two scrapes.
            demo.send([{"type": "turn", "agent": "coder", "session": "after-the-first-scrape"}])
            commits = "count(rate(seamwatch_commit_duration_seconds_count[10m]) > 0)"
            wait_for(lambda: query(commits) == [2], "the next scrapes")
            yield query
        finally:
            process.kill()


def panel_query(dashboard, title):
    panel = next(panel for panel in DASHBOARDS[dashboard]["panels"] if panel["title"] == title)
    return panel["targets"][0]["expr"]


def test_promtool_finds_nothing_to_say_of_the_metrics(demo):
    assert promtool("check", "metrics", input=demo.get("/metrics")) == ""


def test_every_rule_is_tested_and_passes():
    promtool("check", "config", FOLDER / "prometheus/prometheus.yml")
    tests = RULES.with_suffix(".test.yml")
    promtool("test", "rules", tests)
    rules = set(re.findall(r"alert: (\w+)", RULES.read_text()))
    assert rules == set(re.findall(r"alertname: (\w+)", tests.read_text()))


@pytest.mark.parametrize("expression", QUERIES.values(), ids=QUERIES)
def test_every_panel_has_data(query, expression):
    wait_for(lambda: any(map(math.isfinite, query(expression))), expression)


def test_replicas_do_not_multiply_what_is_stored(demo, query):
    agents = {totals["agent"]: totals for totals in demo.get("/v1/agents")["items"]}
    boundaries = panel_query("fleet", "Stored boundaries")
    assert sum(query(boundaries)) == sum(totals["boundaries"] for totals in agents.values())
    assert sum(query(boundaries, "coder")) == agents["coder"]["boundaries"]
    assert query(panel_query("fleet", "Regressed versions")) == [1]
    assert query(panel_query("service", "Replicas")) == [2]


def test_the_panels_of_the_ledger_and_the_judge_agree_with_the_boundaries(demo, query):
    boundaries = demo.get("/v1/boundaries?agent=coder&limit=1000")["items"]
    lossy = [
        sum(any(lack["kind"] == kind for lack in boundary["lacks"]) for boundary in boundaries)
        for kind in ["said", "effect", "knowledge"]
    ]
    assert any(lossy)
    shares = query(panel_query("fleet", "Boundaries that lost an entry"), "coder")
    assert sorted(shares) == pytest.approx(sorted(count / len(boundaries) for count in lossy))

    pins = [pin for boundary in boundaries for pin in boundary["pins"] if not pin["suggested"]]
    decided = [pin for pin in pins if pin["status"] != "unknown"]
    # Both replicas are the one demo, so each counter is there twice.
    assert sum(query(panel_query("fleet", "Who decided"), "coder")) == 2 * len(decided) > 0


def test_queries_sum_counters_and_take_the_max_of_stored_gauges(all_metrics):
    groups = yaml.safe_load(RULES.read_text())["groups"]
    rules = [rule["expr"] for group in groups for rule in group["rules"]]
    per_replica = {"seamwatch_build_info", "seamwatch_database_up"}
    for expression in [*QUERIES.values(), *rules]:
        for name in re.finditer(r"seamwatch_\w+", expression):
            kind = all_metrics[re.sub(r"_(bucket|sum|count)$", "", name[0])]
            if name[0] not in per_replica:
                aggregations = re.findall(r"\b(sum|max)\b", expression[: name.start()])
                assert aggregations[-1] == ("max" if kind == "gauge" else "sum"), expression


def test_the_manual_lists_every_metric(all_metrics):
    manual = (REPOSITORY / "docs/metrics.md").read_text()
    listed = re.findall(r"^\| `(seamwatch_\w+)`", manual, re.MULTILINE)
    assert sorted(listed) == sorted(all_metrics)


@pytest.mark.parametrize("name", ["fleet", "service"])
def test_a_dashboard_parses_with_grafanas_sdk(name):
    register_default_plugins()
    dashboard = grafana.Dashboard.from_json(DASHBOARDS[name])
    assert "agent" in [variable.name for variable in dashboard.templating.list_val]
    assert {"${url:raw}/", "${url:raw}/alerts"} <= {link.url for link in dashboard.links}

    panels = [panel for panel in dashboard.panels if isinstance(panel, grafana.Panel)]
    assert panels
    for panel in panels:
        assert panel.description
        assert all(isinstance(target, Dataquery) and target.expr for target in panel.targets)
    cells = [
        cell
        for at in (panel.grid_pos for panel in dashboard.panels)
        for cell in itertools.product(range(at.x, at.x + at.w), range(at.y, at.y + at.h))
    ]
    assert len(cells) == len(set(cells)), "panels overlap"
