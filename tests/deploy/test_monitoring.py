"""The rules and the dashboard, against a real Prometheus."""

import json
import math
import re
import subprocess
import urllib.parse
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import yaml
from prometheus_client import REGISTRY

from producers import sample
from tests.worker.kafka.local import free_port, require, wait_for
from worker.monitoring import metrics  # noqa: F401 (registers them)

ROOT = Path(__file__).parents[2]
PROMETHEUS = ROOT / "deploy" / "prometheus"
RULES = yaml.safe_load((PROMETHEUS / "alerts.yml").read_text())["groups"][0]["rules"]
ALERTS = {rule["alert"] for rule in RULES if "alert" in rule}
DASHBOARD = json.loads((ROOT / "deploy" / "grafana" / "dashboard.json").read_text())


def promtool(*arguments, text=None):
    require("promtool")
    command = ["promtool", *arguments]
    result = subprocess.run(command, input=text, cwd=PROMETHEUS, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


@contextmanager
def prometheus(folder, target):
    """Yields a function from a query to its values."""
    config = yaml.safe_load((PROMETHEUS / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    config["rule_files"] = [str(PROMETHEUS / name) for name in config["rule_files"]]
    del config["scrape_configs"][0]["dns_sd_configs"]
    config["scrape_configs"][0]["static_configs"] = [{"targets": [target]}]
    (folder / "prometheus.yml").write_text(yaml.dump(config))
    address = f"127.0.0.1:{free_port()}"

    def query(expression):
        url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
        try:
            with urllib.request.urlopen(url, timeout=10) as reply:
                values = [float(each["value"][1]) for each in json.load(reply)["data"]["result"]]
        except OSError:
            return []
        return [value for value in values if not math.isnan(value)]

    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", "--log.level=warn"]
    command = ["prometheus", *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder) as process:
        try:
            yield query
        finally:
            process.kill()


def test_promtool_passes_the_rules_and_their_tests():
    promtool("check", "config", "prometheus.yml")
    promtool("test", "rules", "alerts.test.yml")
    tests = yaml.safe_load((PROMETHEUS / "alerts.test.yml").read_text())["tests"]
    cases = [case for test in tests for case in test["alert_rule_test"]]
    assert {case["alertname"] for case in cases if case.get("exp_alerts")} == ALERTS


def test_the_manual_has_every_alert_and_metric():
    manual = (ROOT / "docs/reference/metrics.md").read_text()
    assert set(re.findall(r"### (Newsalign\w+)", manual)) == ALERTS
    names = {m.name + "_total" * (m.type == "counter") for m in REGISTRY.collect()}
    documented = set(re.findall(r"^\| `(newsalign_\w+)`", manual, re.MULTILINE))
    assert documented == {name for name in names if name.startswith("newsalign_")}


def test_prometheus_scrapes_a_worker_and_every_query_has_data(app, tmp_path):
    require("prometheus", "promtool")
    app.create_inputs()
    worker = app.start_worker()
    with prometheus(tmp_path, f"127.0.0.1:{worker.port}") as query:
        wait_for(lambda: query('up{job="newsalign"}') == [1], "the first scrape")
        app.send(app.names.comments, b"not JSON")
        app.produce(sample.ARTICLES, sample.COMMENTS)

        queries = [target["expr"] for panel in DASHBOARD["panels"] for target in panel["targets"]]
        # An alert's own result is empty while all is well, so ask for each series that it reads.
        selector = r"[\w:]*newsalign_[\w:]+(?:\{.*?\})?"
        selectors = [found for rule in RULES for found in re.findall(selector, rule["expr"])]
        assert len(queries) > 20
        assert len(selectors) > len(RULES)
        for expression in queries + selectors:
            filled = re.sub(r"\$__(rate_interval|range)", "5m", expression).replace("$job", ".+")
            wait_for(lambda filled=filled: query(filled), filled)

        firing = 'ALERTS{alertname="NewsalignDeadLetters", reason="invalid_json"}'
        wait_for(lambda: query(firing), "the alert")
    promtool("check", "metrics", text=worker.get("/metrics")[1])
