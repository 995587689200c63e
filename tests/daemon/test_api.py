"""The routes, who may use them, and the metrics."""

import json
import os
import re
import socket
import urllib.parse
import urllib.request
from pathlib import Path

import jsonschema
import pytest
from service import LONG
from support import BUILD, PATIENCE, ROOT, run, sql, start, wait_for

OPENAPI = json.loads((ROOT / "docs/openapi.json").read_text())
NVML = {"LD_LIBRARY_PATH": str(BUILD / "tests")}


def test_the_server_keeps_to_its_openapi_file(daemon, by_command):
    daemon.add_job(risk={})
    daemon.start(by_command, env=NVML)
    daemon.train()
    sql("INSERT INTO bars SELECT symbol, '2021-07-14', close FROM bars WHERE time = '2021-07-13'")
    daemon.train()
    tried = set()

    def call(method, path, run_id=1, body=None, query=""):
        status, text = daemon.request(
            path.format(job="fx", run=run_id) + query, method.upper(), body
        )
        ((kind, content),) = OPENAPI["paths"][path][method]["responses"]["200"]["content"].items()
        assert status == 200 and (text.strip() != "[]" or path.endswith("/book")), (path, text)
        jsonschema.validate(
            json.loads(text) if "json" in kind else text,
            content["schema"] | {"components": OPENAPI["components"]},
        )
        tried.add((method, path))

    call(
        "post",
        "/v1/jobs/{job}/start",
        body=json.dumps({"set": [f"training.{k}={v}" for k, v in LONG.items()]}),
    )
    daemon.training(3)
    for path in (path for path, methods in OPENAPI["paths"].items() if "get" in methods):
        call("get", path)
    call("post", "/v1/runs/{run}/compare", query="?with=2")
    call("post", "/v1/jobs/{job}/stop")
    daemon.ended(3)
    call("post", "/v1/runs/{run}/resume", 3)
    call("post", "/v1/runs/{run}/stop", 3)
    for path in (
        "/v1/runs/{run}/promote",
        "/v1/jobs/{job}/rollback",
        "/v1/jobs/{job}/unpin",
        "/v1/jobs/{job}/publish",
        "/v1/notify/test",
        "/v1/reload",
    ):
        call("post", path)
    assert tried == {
        (method, path) for path, methods in OPENAPI["paths"].items() for method in methods
    }
    served = re.findall(r'\{"(GET|POST)", "([^"]+)"', (ROOT / "daemon/server/api.c").read_text())
    assert {(m.lower(), p) for m, p in served} == {
        (m, re.sub(r"\{\w+\}", "*", p)) for m, p in tried
    }


def test_bad_requests_are_refused_by_status(daemon):
    daemon.start()
    assert os.stat(daemon.socket).st_mode & 0o777 == 0o660
    for request, status in [
        (("/v1/jobs/absent",), 404),
        (("/v1/runs/1x/log",), 404),
        (("/v1/jobs/..%2f..%2fetc/forecast",), 404),
        (("/v1/status", "POST"), 405),
        (("/v1/jobs/fx/start", "POST", "[1"), 400),
        (("/v1/jobs/fx/start", "POST", '{"set": [1]}'), 400),
        (("/v1/jobs/fx/start", "POST", " " * 70000), 413),
        (("/v1/jobs/fx/forecast",), 409),
        (("/v1/jobs/fx/forecast?after=x",), 400),
        (("/v1/jobs/fx/publish", "POST"), 409),
        (("/v1/notify/test", "POST"), 400),
    ]:
        assert daemon.request(*request)[0] == status, request
    for key in ("data.database", "data.query", "data.table", "training.device", "target.column"):
        assert "not a tuning key" in daemon.ctl("start", "fx", "--set", f"{key}=x", status=2).stderr
    assert daemon.get("runs") == []


@pytest.mark.parametrize("dashboard", [False, True])
def test_the_port_changes_nothing_and_checks_the_host(daemon, dashboard):
    daemon.start("--set", 'hosts=["quant.example"]', *["--dashboard"] * dashboard)
    for path in ("/metrics", "/healthz"):
        assert daemon.request(path, tcp=True, host="evil.example")[0] == 200
    for path in ("/", "/v1/status"):
        assert daemon.request(path, tcp=True, host="evil.example")[0] == 403
        for host in ("127.0.0.1:1", "[::1]:1", "quant.example"):
            assert daemon.request(path, tcp=True, host=host)[0] == (200 if dashboard else 404)
    assert (
        daemon.request("/v1/jobs/fx/start", "POST", tcp=True)[0] == 403 and daemon.get("runs") == []
    )


def test_stalled_clients_hold_up_nobody_and_are_dropped(daemon):
    host, port = daemon.start().get("status")["listen"].split(":")
    stalled = [socket.create_connection((host, int(port)), PATIENCE) for _ in range(300)]
    for connection in stalled:
        connection.send(b"GET /metrics HTTP/1.1\r\nHo")
    assert daemon.train()["state"] == "succeeded"
    assert stalled[0].recv(1) == b""
    assert daemon.request("/healthz", tcp=True)[0] == 200
    for connection in stalled:
        connection.close()


def test_gpu_figures_come_from_nvml_and_are_absent_without_it(daemon):
    daemon.start(env=NVML)
    assert daemon.ask("gpus")[1] == {
        "index": 1,
        "name": "Stand-in",
        "bus_id": "0000:3B:00.0",
        "utilization": 0.93,
        "memory_total": 8 << 30,
        "memory_used": 1 << 30,
        "temperature": 61,
        "power": 250.5,
    }
    assert "utilization" not in daemon.ask("gpus")[0] and "93%" in daemon.ctl("status").stdout
    assert [x for name, x in daemon.metrics().items() if "utilization" in name] == [0.93]
    daemon.stop()
    if not Path("/proc/driver/nvidia").exists():
        assert daemon.start().ask("gpus") == [] and "gpu" not in daemon.request("/metrics")[1]


def test_a_run_shows_the_gpu_that_it_is_on(daemon, emulated):
    daemon.add_job(training=LONG | {"device": "cuda"})
    daemon.start(env=NVML).ctl("start", "fx")
    assert daemon.training(1)["progress"]["gpu_utilization"] == 0.93


def test_the_alert_rules_pass_their_tests():
    assert (
        "SUCCESS" in run("promtool", "test", "rules", ROOT / "tests/systemd/alerts_test.yml").stdout
    )


def test_prometheus_accepts_the_metrics_and_every_query_finds_data(daemon):
    daemon.start(env=NVML).train()
    daemon.ctl("start", "fx", *(f"--set=training.{key}={value}" for key, value in LONG.items()))
    daemon.training(2, past=200)
    text = daemon.request("/metrics")[1]
    assert run("promtool", "check", "metrics", input=text).stderr == ""
    named = set(re.findall(r"tftd_\w+", (ROOT / "systemd/alerts.yml").read_text()))
    assert named - set(re.findall(r"tftd_\w+", text)) == {"tftd_live_coverage_ratio"}

    scrape = {
        "job_name": "tftd",
        "scrape_interval": "250ms",
        "static_configs": [{"targets": [daemon.get("status")["listen"]]}],
    }
    Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [scrape]}))
    with open("prometheus.log", "w") as log:
        server = start(
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            "--web.listen-address=127.0.0.1:0",
            stderr=log,
        )
    try:
        wait_for(lambda: "Server is ready" in Path("prometheus.log").read_text())
        address = re.search(r'"Listening on" address=(\S+)', Path("prometheus.log").read_text())[1]
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for panel in json.loads((ROOT / "systemd/grafana.json").read_text())["panels"]:
            url = f"http://{address}/api/v1/query?query={urllib.parse.quote(panel['targets'][0]['expr'])}"
            wait_for(lambda url=url: json.load(opener.open(url))["data"]["result"])
    finally:
        server.terminate()
        server.wait()
