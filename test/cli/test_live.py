"""Following a pipe: watermarks, late rows, idleness, wrong clocks and changing groups."""

import json
import signal

MINUTES = "SELECT TUMBLE(ts, INTERVAL 1 MINUTE) AS w, sum(v) AS v FROM stdin GROUP BY w"


def at(time, v=1, **more):
    return {"ts": f"2020-01-01 00:{time}", "v": v, **more}


def minute(number, v):
    return {"w": f"2020-01-01 00:{number:02}:00", "v": v}


def follow(weir, sql, *options):
    return weir.start("--from", "-", "--follow", *options, sql)


def test_a_window_comes_out_when_the_watermark_reaches_its_end(weir, tmp_path):
    late = tmp_path / "late"
    live = follow(weir, MINUTES, "--late-to", late)
    live.send(at("00:10"), at("01:04.999"), at("00:59", 10), at("01:05"))
    assert live.row() == minute(0, 11)
    live.send(at("00:59", 100, note="too late"), at("02:05"))
    assert live.row() == minute(1, 2)
    result = live.stop(signal.SIGINT)
    assert (result.rows, result.events("status")) == ([], [{"state": "stopped"}])
    assert result.stats == {
        "rows_in": 6,
        "rows_out": 2,
        "late_dropped": 1,
        "windows_closed": 2,
        "rows_folded": 5,
    }
    assert json.loads(late.read_text()) == at("00:59", 100, note="too late")


def test_the_end_of_a_pipe_closes_the_open_windows(weir):
    live = follow(weir, MINUTES)
    live.send(at("00:10"))
    assert live.wait().rows == [minute(0, 1)]


def test_rows_that_where_rejects_move_the_watermark(weir):
    live = follow(weir, MINUTES.replace("GROUP", "WHERE v > 0 GROUP"))
    live.send(at("00:10"), at("09:00", -1))
    assert live.row() == minute(0, 1)


def test_a_live_window_widens_its_state(weir):
    live = follow(weir, MINUTES)
    live.send(at("00:10"), at("01:10", 2))
    assert live.row() == minute(0, 1)
    live.send(at("01:20", 0.5), at("03:00"))
    assert live.row() == minute(1, 2.5)


def test_a_column_that_no_record_has_had_reads_as_null_until_one_does(weir):
    live = follow(weir, "SELECT v, coupon FROM stdin")
    live.send(at("00:10"))
    assert live.row() == {"v": 1, "coupon": None}
    assert "coupon" in live.event("warning")["message"]
    live.send(at("00:11", coupon="free"))
    assert live.row() == {"v": 1, "coupon": "free"}


def test_a_misspelt_column_is_still_refused(weir):
    live = follow(weir, "SELECT cuopon FROM stdin")
    live.send({"coupon": 1})
    assert "coupon" in live.event("error")["hint"]


def test_a_wrong_clock_makes_no_other_row_late(weir):
    live = follow(weir, MINUTES)
    future = {"ts": "2999-01-01 00:00:00", "v": 7}
    live.send(at("00:10"), future, future, at("00:20"), at("01:05"))
    assert live.row() == minute(0, 2)
    result = live.wait()
    assert result.rows == [minute(1, 1), {"w": future["ts"], "v": 14}]
    assert (result.stats["future_rows"], len(result.events("warning"))) == (2, 1)
    live = follow(weir, MINUTES, "--max-future", "off")
    live.send(future, at("00:20"))
    assert live.wait().stats["late_dropped"] == 1


def test_a_session_alerts_when_every_device_falls_silent(weir):
    sql = """SELECT device, window_end, count(*) AS n FROM stdin
        GROUP BY device, SESSION(ts, INTERVAL '300 milliseconds')"""
    live = follow(weir, sql, "--idle-partition-timeout", "200ms", "--watermark-delay", "0")
    live.send(at("00:00", device="a"), at("00:00.1", device="b"), at("00:00.2", device="a"))
    assert live.rows(2) == [
        {"device": "b", "window_end": "2020-01-01 00:00:00.4", "n": 1},
        {"device": "a", "window_end": "2020-01-01 00:00:00.5", "n": 2},
    ]


def test_a_window_that_is_held_back_brings_a_warning(weir):
    live = follow(weir, MINUTES)
    live.send(at("00:10"))
    message = live.event("warning")["message"]
    assert "partition 0" in message
    assert "--idle-partition-timeout" in message


def test_groups_with_no_window_come_out_as_they_change(weir):
    live = follow(weir, "SELECT k, sum(v) AS v FROM stdin GROUP BY k", "--emit-every", "50ms")
    live.send({"k": "b", "v": 1}, {"k": "a", "v": 2})
    assert live.rows(2) == [{"k": "a", "v": 2}, {"k": "b", "v": 1}]
    live.send({"k": "b", "v": 0.5})
    assert live.row() == {"k": "b", "v": 1.5}
    assert live.wait().rows == []


def test_stopping_gives_the_changes_in_hand(weir):
    options = ["--emit-every", "1h", "--progress-interval", "10ms"]
    live = follow(weir, "SELECT count(*) AS n FROM stdin", *options)
    live.send({"a": 1})
    assert live.row() == {"n": 1}
    live.send({"a": 1})
    while live.event("progress")["rows_in"] < 2:
        pass
    assert live.stop().rows == [{"n": 2}]


def test_progress_has_the_rate_the_lag_the_watermark_and_the_partition(weir):
    live = follow(weir, MINUTES, "--progress-interval", "10ms")
    live.send(at("00:10"))
    while (progress := live.event("progress"))["rows_in"] == 0:
        pass
    assert progress["watermark"] == "2020-01-01 00:00:05"
    assert (progress["lag"], progress["waiting_for_partition"]) == (0, 0)
    assert progress["rows_per_second"] > 0


def test_a_limit_ends_an_endless_query(weir):
    live = follow(weir, "SELECT v FROM stdin LIMIT 2")
    live.send(at("00:10"), at("00:11", 2), at("00:12", 3))
    assert live.event("status") == {"state": "done"}
    assert live.wait().rows == [{"v": 1}, {"v": 2}]


def test_a_window_over_windows_closes_with_them(weir):
    sql = f"""SELECT TUMBLE(w, INTERVAL 2 MINUTE) AS w, max(v) AS v
        FROM ({MINUTES}) GROUP BY TUMBLE(w, INTERVAL 2 MINUTE)"""
    live = follow(weir, sql)
    live.send(at("00:10"), at("01:10", 5), at("01:58", 2), at("02:05"))
    assert live.row() == minute(0, 7)
    assert live.stop().stats["late_dropped"] == 0
