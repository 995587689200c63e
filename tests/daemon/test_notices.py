"""Notices, and receivers that do not take them."""

import json
import signal
from pathlib import Path

import pytest
from receiver import notices
from service import add_day, set_clock
from support import prices, shim, store, wait_for


def test_a_dead_receiver_is_seen_harms_nothing_and_its_secret_is_never_shown(daemon, by_url):
    Path("refusing").touch()
    daemon.start(by_url).train()
    wait_for(lambda: "answered 410, saying: channel_is_archived" in daemon.log())
    assert "channel_is_archived" in daemon.ctl("status").stdout
    assert daemon.metrics()["tftd_notify_failing"] == 1
    assert daemon.train()["state"] == "succeeded"
    assert "SECRET" not in daemon.log() + daemon.request("/v1/status")[1]
    Path("refusing").unlink()
    assert [reason["code"] for reason in wait_for(notices)[0]["reasons"]] == ["data_stale"]
    wait_for(lambda: daemon.metrics()["tftd_notify_failing"] == 0)


def test_a_notice_that_is_always_refused_holds_up_no_other_job(daemon, by_url):
    Path("refusing").write_text('"job":"fx"')
    daemon.add_job("later")
    daemon.start(by_url).train()
    wait_for(lambda: notices("refused"))
    daemon.train(name="later")
    assert [notice["job"] for notice in wait_for(notices)] == ["later"]
    assert "notify_failing" in daemon.reasons() and "notify_failing" not in daemon.reasons("later")


def test_retry_after_is_obeyed(daemon, by_url):
    Path("refusing").touch()
    Path("retry_after").write_text("2")
    daemon.start(by_url).train()
    first, second = wait_for(lambda: len(tries := notices("refused")) > 1 and tries)[:2]
    assert (int(second["time"][-2:]) - int(first["time"][-2:])) % 60 >= 2


def test_a_command_that_hangs_is_ended_and_tried_again(daemon):
    hangs_once = "[ -e hung ] || { touch hung; exec sleep 600; }; { cat; echo; } >> notices"
    command = json.dumps(["sh", "-c", hangs_once])
    daemon.start(f"--set=notify.command={command}", "--set=notify.timeout=1s").train()
    assert wait_for(notices)[0]["event"] == "failing"


def test_a_test_notice_shows_the_reply(daemon, by_url):
    assert "status 200. The reply: thanks" in daemon.start(by_url).ctl("notify", "--test").stdout
    assert [notice["event"] for notice in notices()] == ["test"]
    Path("refusing").touch()
    refusal = daemon.ctl("notify", "--test", status=1).stderr
    assert "410" in refusal and "channel_is_archived" in refusal and "SECRET" not in refusal
    assert "notify_failing" in daemon.reasons()
    Path("refusing").unlink()
    assert daemon.ask("notify", "--test") == {"status": 200, "reply": "thanks"}
    assert "notify_failing" not in daemon.reasons()


def test_a_test_shows_what_a_command_said(daemon):
    daemon.start('--set=notify.command=["sh", "-c", "printf no-such-user; exit 3"]')
    assert "saying: no-such-user" in daemon.ctl("notify", "--test", status=1).stderr
    assert "needs --test" in daemon.ctl("notify", status=2).stderr


def test_a_symbol_stays_text_in_a_notice(daemon, by_command):
    odd = ["<!channel>", "@everyone", "[a](b)"]
    store(prices([*odd, *"ABCD"]))
    daemon.start(by_command).train()
    add_day("2021-07-14", "ABCD")
    daemon.publish()
    notice = wait_for(lambda: [n for n in notices() if "not every symbol" in n["text"]])[0]
    assert "&lt;!channel&gt; is stale" in notice["text"]
    assert not any(name in notice["text"] for name in odd)
    assert all(name in notice["reasons"][-1]["text"] for name in odd)


@pytest.mark.unsanitized
def test_recovery_is_told_after_a_kill_while_the_disk_was_full(daemon, by_url):
    clock, disk = set_clock("2021-07-13 19:00:00"), shim("flag:0", "tftd")
    both = {"LD_PRELOAD": f"{clock['LD_PRELOAD']} {disk['LD_PRELOAD']}"}
    daemon.start(by_url, env=clock | disk | both).train()
    Path("full").touch()
    daemon.ctl("unpin", "fx", status=1)
    wait_for(notices)
    daemon.stop(signal.SIGKILL)
    Path("full").unlink()
    daemon.start(by_url, env=clock)
    wait_for(lambda: len(notices()) > 1)
    assert [notice["event"] for notice in notices()] == ["failing", "recovered"]
    wait_for(lambda: not Path("state/unsaved").exists())  # or every start would tell it again
