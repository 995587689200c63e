"""The dashboard and report.html, in headless Chromium."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from service import LONG, add_day
from standin import StandIn
from support import job, prices, sql, store, tft, train, wait_for

pytestmark = pytest.mark.unsanitized
CURVES = "return Object.values(Chart.instances).flatMap(c => c.data.datasets.map(s => s.label))"
HOSTILE = ["<script>", "</script><img src=x onerror=alert(1)>", "B"]


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--no-proxy-server",
        "--window-size=1200,900",
    ):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def shows(browser, *words):
    wait_for(
        lambda: all(
            word in browser.execute_script("return document.body.innerText") for word in words
        )
    )


def assert_sound(browser, charts):
    """Charts are drawn, hostile names are text, nothing failed, and it fits a phone."""
    inked = """return [...document.querySelectorAll('canvas')].filter(c => c.width &&
        c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(x => x)).length"""
    wait_for(lambda: browser.execute_script(inked) == charts)
    assert set(
        browser.execute_script(
            "return [...document.querySelectorAll('[aria-label=Symbol] *')].map(o => o.text)"
        )
    ) == set(HOSTILE)
    assert not browser.find_elements("tag name", "img")
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []
    browser.execute_cdp_cmd(
        "Emulation.setDeviceMetricsOverride",
        {"width": 360, "height": 700, "deviceScaleFactor": 1, "mobile": False},
    )
    wait_for(lambda: browser.execute_script("return document.documentElement.scrollWidth <= 360"))
    browser.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_reports_stand_alone(browser):
    store(prices(HOSTILE))
    verdict = train()["verdict"]
    shutil.move("run/report.html", "alone.html")
    browser.get(Path("alone.html").resolve().as_uri())
    shows(
        browser,
        verdict.split(";")[0][1:],
        "Rivals",
        "Coverage by year",
        "Skill by symbol",
        "day_of_week",
        "The regression's terms",
        "Attention",
    )
    assert_sound(browser, charts=5)
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    tft("backtest", job(), "--out", "walk", "--folds", 2)
    browser.get(Path("walk/report.html").resolve().as_uri())
    shows(browser, "2 folds")
    assert_sound(browser, charts=3)


def test_the_dashboard_follows_a_job_through_its_states(browser, daemon):
    store(prices(HOSTILE))
    Path("jobs/fx.json").unlink()
    browser.get(f"http://{daemon.start('--dashboard').get('status')['listen']}/")
    shows(browser, "There are no jobs yet")
    daemon.add_job()
    daemon.ctl("reload")
    daemon.ctl("start", "fx", "--wait", "--set", "lookback=390", status=2)
    shows(browser, "No model yet", "Run 1 failed", "too little history")
    daemon.train()
    shows(browser, "promoted, as the first model", "2021-07-13")

    webdriver.ActionChains(browser).send_keys(Keys.TAB, Keys.TAB, Keys.ENTER).perform()
    shows(browser, "From the model of run 2", "2021-07-16")
    assert_sound(browser, charts=1)
    daemon.ctl("start", "fx", *(f"--set=training.{key}={value}" for key, value in LONG.items()))
    shows(browser, "Windows a second", "Time left")
    assert_sound(browser, charts=2)

    background = "return getComputedStyle(document.body).backgroundColor"
    light = browser.execute_script(background)
    browser.execute_cdp_cmd(
        "Emulation.setEmulatedMedia",
        {"features": [{"name": "prefers-color-scheme", "value": "dark"}]},
    )
    assert browser.execute_script(background) != light
    browser.execute_script("location.hash = '#/runs/2'")
    assert_sound(browser, charts=5)
    daemon.stop()
    shows(browser, "tftd is not answering")


def test_a_link_followed_during_a_poll_replaces_the_page(browser, daemon):
    daemon.start("--dashboard").train()
    browser.get(f"http://{daemon.get('status')['listen']}/#/jobs/fx")
    shows(browser, "From the model of run 1")
    browser.execute_script("""const real = fetch;
        window.fetch = (url) => { if (url === 'v1/status') location.hash = '#/runs/1';
                                  return real(url); };""")
    shows(browser, "Run 1 of")
    assert "From the model" not in browser.execute_script("return document.body.innerText")


def test_a_card_keeps_its_links_while_its_clock_ticks(browser, daemon):
    daemon.start("--dashboard").train()
    browser.get(f"http://{daemon.get('status')['listen']}/")
    shows(browser, " ago")
    link = browser.find_element("css selector", "h2 a")
    browser.execute_script("""const real = fetch;
        window.fetch = async (url) => {
            const body = await (await real(url)).json();
            return Response.json(url === 'v1/status' ? {...body, now: body.now + 432000} : body);
        };""")
    shows(browser, "5 d ago")
    link.click()
    shows(browser, "From the model of run 1")


def test_the_risk_table_sorts_and_live_scores_have_a_page(browser, daemon):
    store(prices(HOSTILE))
    daemon.add_job(risk={})
    daemon.start("--dashboard").train()
    sql(
        "INSERT INTO bars SELECT symbol, '2021-07-14', close / 1.1 FROM bars "
        "WHERE time = '2021-07-13'"
    )
    daemon.train()
    browser.get(f"http://{daemon.get('status')['listen']}/#/jobs/fx")
    shows(browser, "needs a look", "a newer one was due", "Basel zones", "historical")
    shows(browser, "99% VaR was exceeded by 3 of its last 3 outcomes")
    assert_sound(browser, charts=2)
    browser.find_element("xpath", "//button[.='VaR']").click()
    shown = browser.find_elements("xpath", "//table[.//button='VaR']//td[1]")
    rows = [row for row in daemon.ask("risk", "fx") if (row["step"], row["level"]) == (1, 0.99)]
    assert [cell.text for cell in shown] == [
        r["symbol"] for r in sorted(rows, key=lambda r: -r["var"])
    ]
    labels = browser.execute_script(CURVES)
    assert {"Exception", "1%", "2.5%", "10% to 90%", "50% forecast"} <= set(labels)

    browser.find_element("css selector", "a[href='#/scores/fx']").click()
    shows(browser, "Live scores of fx", "By month", "2021-07", HOSTILE[1])
    browser.get(Path("state/runs/2/report.html").resolve().as_uri())
    shows(browser, "Returns against VaR", "Kupiec p")
    assert "99% VaR was exceeded" in browser.find_element("tag name", "h1").text
    assert "Sharpe" not in browser.execute_script("return document.body.innerText")
    assert_sound(browser, charts=6)


def test_baskets_come_first_and_a_long_table_opens_and_stays_open(browser, daemon):
    symbols = [f"S{i:02}" for i in range(20)]
    store(prices(symbols))
    daemon.add_job(risk={}, data={"baskets": {"zbook": {"S01": 0.1}}})
    daemon.start("--dashboard").train()
    browser.get(f"http://{daemon.get('status')['listen']}/#/jobs/fx")
    shows(browser, "Show all 21", "From the model")
    listed = """return [...document.querySelector('table').tBodies[0].rows]
        .map(row => row.cells[0].innerText + ' ' + row.cells[1].innerText)"""
    chosen = "return [...document.querySelectorAll('[aria-label=Symbol]')].map(s => s.value)"
    assert browser.execute_script(listed)[0] == "zbook 2021-07-13"
    assert len(browser.execute_script(listed)) == 12
    assert browser.execute_script(chosen) == ["zbook", "zbook"]
    browser.find_element("xpath", "//button[.='Show all 21']").click()
    add_day("2021-07-14", symbols, 1.01)
    daemon.publish()
    wait_for(lambda: browser.execute_script(listed)[0] == "zbook 2021-07-14")
    assert len(browser.execute_script(listed)) == 21


def test_books_lead_the_page(browser, daemon):
    worker = StandIn(daemon, options=["--dashboard"])
    for _ in range(3):
        worker.day({"A": -0.01}, books={HOSTILE[1]: {"A": 12000.0, "B": -4000.0}})
    browser.get(f"http://{daemon.get('status')['listen']}/#/jobs/fx")
    shows(browser, "Profit and loss against published VaR", HOSTILE[1], "8,000", "16,000")
    assert browser.find_element("tag name", "h2").text == "Books"
    assert {"Profit", "Part of the VaR"} <= set(browser.execute_script(CURVES))
    assert not browser.find_elements("tag name", "img")


def test_experiments_are_drawn_together(browser, daemon):
    daemon.start("--dashboard").train()
    for seed in (2, 3):
        daemon.train("--no-publish", f"--set=training.seed={seed}")
    browser.get(f"http://{daemon.get('status')['listen']}/#/jobs/fx")
    shows(browser, "Experiments", "training.seed=3", "served")
    assert {"Run 1", "Run 2", "Run 3"} <= set(browser.execute_script(CURVES))


def test_a_first_run_that_is_scoring_shows_no_plan_and_no_advice_to_train(browser, daemon):
    message = '{"activity": "scoring", "step": 600, "total_steps": 550, "seconds_left": -1}'
    daemon.start_wrapped(
        f"[ $1 != train ] || {{ echo '{message}'; exec sleep 600; }}", "--dashboard"
    )
    daemon.ctl("start", "fx")
    progress = daemon.training(1)["progress"]
    assert (progress["total_steps"], progress["seconds_left"]) == (600, None)
    browser.get(f"http://{daemon.get('status')['listen']}/")
    shows(browser, "scoring", "600", "first model is on the way")
    assert "Time left" not in browser.execute_script("return document.body.innerText")


def test_an_intraday_report_has_its_hours_in_the_markets_zone(browser):
    hours = pd.date_range("2021-01-04", periods=1000, freq="h").strftime("%Y-%m-%d %H:%M:%S")
    store(prices(times=hours))
    report = train(data={"timezone": "Asia/Kolkata"})
    browser.get(Path("run/report.html").resolve().as_uri())
    first = pd.Timestamp(report["data"]["split"]["test"]["from"], tz="UTC")
    shows(browser, f"from {first.tz_convert('Asia/Kolkata'):%Y-%m-%d %H:%M} Asia/")
    assert browser.find_elements("xpath", "//h2[.='Coverage by hour']")
