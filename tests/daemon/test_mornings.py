"""What an operator is told each morning, and can prove later."""

import json
import os
import shutil
import signal
import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

import pandas as pd
import pytest
from hold import EVERY_STEP, Hold
from receiver import notices
from service import LONG, WORSE, UnixConnection, add_day, set_clock, stored
from support import metadata, predict, prices, shim, sql, store, tft, wait_for

NIGHTLY = {"at": "18:00", "days": "mon-fri", "wait": "1s"}
NEXT_DAY = "INSERT INTO bars SELECT symbol, ?, close * ? FROM bars WHERE time = '2021-07-13'"


def codes_of(answer):
    return [reason["code"] for reason in answer["reasons"]]


class Desk:
    """A daemon with a nightly job, and the feed and the clock that a test moves."""

    def __init__(self, daemon, setting):
        self.daemon, self.heard, self.told = daemon, 0, []
        self.bars = prices("ABCDEF", days=430)
        self.days = iter(self.bars.time.unique()[400:])
        store(self.bars.query("time <= '2021-07-13'"))
        daemon.add_job(schedule=NIGHTLY)
        clock, disk = set_clock("2021-07-13 19:00:00"), shim("flag:0")
        both = {"LD_PRELOAD": f"{clock['LD_PRELOAD']} {disk['LD_PRELOAD']}", "no_proxy": "*"}
        daemon.start(setting, env=clock | disk | both).train()

    def night(self, *codes, fed=True, ends=True):
        day, before = next(self.days), self.daemon.get("runs")[0]["id"]
        if fed:
            store(self.bars.query("time <= @day"))
        set_clock(f"{day} 18:00:00")
        wait_for(lambda: self.daemon.get("runs")[0]["id"] > before)
        if ends:
            self.daemon.ended(before + 1)
            self.expect(*codes)

    def expect(self, *codes):
        """The answer is this, everywhere; and the receiver has heard of it once, if it is news."""
        wait_for(lambda: not self.daemon.get("jobs/fx")["publishing"])
        (answer,) = self.daemon.ask("check", "fx", status=int(bool(codes)))
        assert codes_of(answer) == list(codes)
        assert self.daemon.metrics()['tftd_job_ok{name="fx"}'] == (not codes)
        if list(codes) != self.told:
            self.told, self.heard = list(codes), self.heard + 1
            wait_for(lambda: len(notices()) >= self.heard)
            last = notices()[-1]
            assert (last["job"], last["event"]) == ("fx", "failing" if codes else "recovered")
            assert codes_of(last) == self.told and "fx" in last["text"]
        assert len(notices()) == self.heard


@pytest.mark.unsanitized
@pytest.mark.parametrize("receiver", [pytest.param("by_command", marks=pytest.mark.soak), "by_url"])
def test_thirty_nights(daemon, receiver, request):
    desk = Desk(daemon, request.getfixturevalue(receiver))

    def good(nights):
        for _ in range(nights):
            desk.night()

    good(3)
    desk.night("data_stale", fed=False)  # a late feed
    good(3)
    for _ in range(3):  # a dead one
        desk.night("data_stale", fed=False)
    good(3)

    sound = desk.bars.copy()
    desk.bars.loc[(sound.symbol == "B") & (sound.time == sound.time[413]), "close"] *= 100
    desk.night("symbols_flagged")
    assert "B is suspect" in notices()[-1]["text"] + daemon.ctl("status").stdout
    desk.bars = sound
    good(3)

    desk.bars.loc[sound.symbol == "C", "close"] /= 10  # a split, with its history restated
    good(3)
    assert stored("SELECT max(loss) FROM scores WHERE symbol = 'C'")[0][0] < 0.1

    assert "goes on serving" in daemon.train(*WORSE)["message"]
    good(2)

    Path("full").touch()
    desk.night(ends=False)
    wait_for(lambda: notices() and "run_failed" in codes_of(notices()[-1]))
    assert "No space left" in daemon.ctl("check", status=1).stdout
    Path("full").unlink()
    assert daemon.ended(daemon.get("runs")[0]["id"])["state"] == "succeeded"
    wait_for(lambda: notices()[-1]["event"] == "recovered")
    desk.heard = len(notices())
    good(3)

    desk.bars = desk.bars.query("symbol != 'F' or time < @desk.bars.time[426]")
    for _ in range(2):
        desk.night("symbols_flagged")
    daemon.add_job(schedule=NIGHTLY, data={"exclude": ["F"]})
    daemon.ctl("reload")
    desk.expect()
    good(2)
    assert next(desk.days, None) is None


def test_what_was_published_can_be_asked_for_later_with_its_origins(daemon):
    daemon.start().train()
    stored("UPDATE published SET published_at = '2021-07-13 19:00:00'")
    first = daemon.ask("forecast", "fx")
    sql(NEXT_DAY, "2021-07-14", 1.01)
    daemon.train()
    assert daemon.ask("forecast", "fx", "--as-of", "2021-07-14") == first
    newest = daemon.ask("forecast", "fx")[0]
    assert first[0]["checksum"] == daemon.get("runs/1/report")["checksum"] != newest["checksum"]
    assert first[0]["data_fingerprint"] != newest["data_fingerprint"] and newest["version"]
    document = json.loads(stored("SELECT document FROM publications")[0][0])
    assert document["training"] == metadata("job", "state/runs/1/model.safetensors")["training"]
    assert (
        "kept no forecast" in daemon.ctl("forecast", "fx", "--as-of", "2020-01-01", status=2).stderr
    )


def test_live_scores_stand_beside_the_baselines_and_count_exceptions(daemon):
    daemon.add_job(risk={"steps": [1]})
    daemon.start().train()
    baseline = predict("--baseline", model="state/runs/1").query("step == 1 and symbol == 'A'")
    printed = tft("risk", "state/runs/1", "--format", "csv").stdout
    assert daemon.ctl("risk", "fx", "--format", "csv").stdout == printed
    assert stored("SELECT count(*) FROM latest_risk") == [(6,)]
    shown = daemon.ctl("show", 1).stdout
    assert shown.index("99% VaR at step 1, the model") < shown.index("Verdict")
    assert "Sharpe" not in shown
    sql(NEXT_DAY, "2021-07-14", 0.9)
    daemon.train()
    ((outcome,),) = sql("SELECT close FROM bars WHERE symbol = 'A' AND time = '2021-07-14'")
    miss = (outcome / baseline.value).apply("log")
    rows = pd.DataFrame(daemon.ask("scores", "fx", "--by", "symbol"))
    assert rows.baseline_loss[0] == pytest.approx((miss * (baseline["quantile"] - 1)).mean())
    assert list(rows.symbol) == list("ABC") and list(rows.exceptions) == [1, 1, 1]
    assert "2021-07" in daemon.ctl("scores", "fx", "--by", "month").stdout
    assert daemon.ask("scores", "fx", "--from", "2021-07-14") == []


def test_a_table_that_is_half_filled_replaces_nothing(daemon):
    daemon.start().train()
    sql("DELETE FROM bars WHERE symbol != 'A'")
    assert "1 of the 3 symbols" in daemon.train()["message"]
    assert stored("SELECT DISTINCT model FROM latest_forecasts") == [(1,)]
    daemon.stop()
    assert "1 of the 3 symbols" in daemon.start().ctl("check", status=1).stdout


def test_a_model_that_saw_few_symbols_is_not_promoted_once_the_table_is_whole_again(daemon, market):
    daemon.start().train()
    daemon.stop()
    store(market.query("symbol == 'A'"))
    hold = Hold(10)
    daemon.start(env=hold.env).ctl("start", "fx", EVERY_STEP)
    with hold:
        store(market)
    assert "not promoted" in daemon.ended(2)["message"]


def test_a_damaged_model_does_not_keep_the_baseline_from_serving(daemon):
    daemon.start().train()
    Path("state/runs/1/model.safetensors").write_text("damaged")
    daemon.ctl("promote", 1, status=1)
    daemon.ctl("unpin", "fx")
    assert "the baseline is published" in daemon.train(*WORSE)["message"]


def test_a_run_that_is_stopped_by_hand_hides_no_failure(daemon):
    daemon.add_job(training=LONG)
    daemon.start().ctl("start", "fx", "--wait", "--set", "lookback=390", status=2)
    daemon.ctl("start", "fx")
    daemon.ctl("stop", "fx")
    assert "run 1 failed" in daemon.ctl("check", status=1).stdout


def test_a_restored_state_reuses_no_folder_and_serves_no_other_model(daemon):
    daemon.start().train()
    daemon.stop()
    shutil.copy("state/tftd.db", "older.db")
    daemon.start().train("--set", "training.seed=2")
    daemon.stop()
    for path in Path("state").glob("tftd.db*"):
        path.unlink()
    shutil.copy("older.db", "state/tftd.db")
    shutil.copy("state/runs/2/model.safetensors", "state/runs/1")
    assert "runs/2 belongs to no run" in daemon.start().log()
    assert "not the model that its run made" in daemon.ctl("promote", 1, status=1).stderr
    assert daemon.train()["id"] == 3


def test_a_writer_holds_up_no_reader(daemon):
    daemon.start().train()
    with closing(sqlite3.connect("state/tftd.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        waiting = threading.Thread(target=daemon.ctl, args=["unpin", "fx"])
        waiting.start()
        assert len(daemon.ask("forecast", "fx")) == 27 and daemon.ask("logs", 1)
        assert waiting.is_alive()
    waiting.join()


def test_a_slow_reading_holds_up_no_other(daemon):
    daemon.start().train()
    os.unlink("state/runs/1/report.json")
    os.mkfifo("state/runs/1/report.json")  # whose reader waits until it is written
    slow = UnixConnection(daemon.socket)
    slow.request("GET", "/v1/runs/1/report", headers={"Host": "localhost"})
    try:
        assert len(daemon.ask("forecast", "fx")) == 27 and daemon.publish()
    finally:
        os.close(os.open("state/runs/1/report.json", os.O_WRONLY))
    slow.getresponse()
    slow.close()


def test_a_stop_survives_a_restart(daemon):
    daemon.add_job(training=LONG)
    daemon.start().ctl("start", "fx")
    worker = daemon.training(1)["pid"]
    os.kill(worker, signal.SIGSTOP)  # so that the run cannot end before the daemon does
    assert daemon.request("/v1/runs/1/stop", "POST")[0] == 200
    daemon.stop(signal.SIGKILL)
    with suppress(ProcessLookupError):
        os.kill(worker, signal.SIGKILL)
    assert stored("SELECT state FROM runs") == [("running",)]
    assert daemon.start().ended(1)["state"] == "stopped"


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_backup_restored_after_a_crash_is_not_damaged_by_the_old_log(daemon, how):
    daemon.start().train()
    with closing(sqlite3.connect("state/tftd.db")) as db, closing(sqlite3.connect("copy")) as copy:
        db.backup(copy)
    for day in pd.bdate_range("2021-07-14", periods=20).strftime("%Y-%m-%d"):
        add_day(day, factor=1.01)
        daemon.publish()
        if day == "2021-08-09":
            stored("PRAGMA wal_checkpoint(TRUNCATE)")
    daemon.stop(how)
    wait_for(lambda: shutil.copy("copy", "state/tftd.db") and is_newer_than_its_log())
    if how == signal.SIGKILL:
        assert daemon.start(wait=False).process.wait() == 2
        assert "remove tftd.db-wal and tftd.db-shm" in daemon.log()
        assert Path("state/tftd.db").read_bytes() == Path("copy").read_bytes()
        for name in ("wal", "shm"):
            Path(f"state/tftd.db-{name}").unlink()
    assert daemon.start().get("jobs/fx")["publication"]["newest"] == "2021-07-13"
    assert stored("PRAGMA integrity_check") == [("ok",)]


def is_newer_than_its_log():
    return os.stat("state/tftd.db").st_ctime_ns > os.stat("state/tftd.db-wal").st_mtime_ns
