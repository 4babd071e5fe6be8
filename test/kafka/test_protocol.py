"""Versions, connections and faults, against the scripted broker."""

import itertools
import json
import socket
import struct
import subprocess
import threading
import time

import pytest
from batches import counting
from fake import API_VERSIONS, EPOCH_END, FETCH, LIST_OFFSETS, METADATA, Log
from launcher import wait_until
from probing import offsets, records, until

QUICK = ("retry.backoff.ms=1", "retry.backoff.max.ms=5")
REFRESH = "metadata.max.age.ms=20"


def ten():
    return Log([counting(0, 4), counting(4, 6)])


def hang_up_on(api):
    return lambda request, frame: None if request.api == api else frame


SERVICES = {
    "Kafka 2.0": {FETCH: (0, 8), LIST_OFFSETS: (0, 3), METADATA: (0, 6), EPOCH_END: (0, 1)},
    "Kafka 2.1": {FETCH: (0, 10), LIST_OFFSETS: (0, 4), METADATA: (0, 7), EPOCH_END: (0, 2)},
    "Redpanda": {FETCH: (4, 11), LIST_OFFSETS: (0, 4), METADATA: (0, 7)},
    "Event Hubs": {FETCH: (4, 6), LIST_OFFSETS: (0, 2), METADATA: (0, 5), EPOCH_END: (0, 0)},
    **{
        f"version {n}": {FETCH: (4, n), LIST_OFFSETS: (2, max(n - 2, 2)), METADATA: (4, n)}
        for n in range(4, 13)
    },
}


@pytest.mark.parametrize("service", SERVICES)
def test_versions_are_agreed_for_each_request(probe, fake, service):
    broker = fake(ten(), ten())
    broker.versions.update(SERVICES[service])
    lines = probe(broker.uri, "client.id=me").rows
    assert offsets(lines, 0) == offsets(lines, 1) == list(range(10))
    assert {request.client_id for request in broker.requests} == {b"me"}


def test_a_broker_that_is_too_old_is_named(probe, fake):
    broker = fake(ten())
    broker.versions[FETCH] = (0, 3)
    error = probe(broker.uri).error
    assert error["code"] == "NOT_SUPPORTED"
    assert "offers Fetch versions 0 to 3, and weir speaks 4 to 11" in error["message"]


@pytest.mark.parametrize("refusal", ["error", "reset"])
def test_the_greeting_steps_down(probe, fake, refusal):
    broker = fake(ten())
    broker.versions[API_VERSIONS] = (0, 0)
    if refusal == "reset":
        broker.tamper = lambda r, frame: None if r.api == API_VERSIONS and r.version else frame
    assert offsets(probe(broker.uri).rows) == list(range(10))


def test_replies_may_come_a_byte_at_a_time(probe, fake):
    broker = fake(ten(), ten(), ten())
    broker.piece = 1
    lines = probe(broker.uri).rows
    assert [offsets(lines, p) for p in range(3)] == [list(range(10))] * 3


@pytest.mark.parametrize(
    ("greeting", "name"),
    [
        (b"\x15\x03\x03\x00\x02\x02\x50", "TLS"),
        (b"HTTP/1.1 400 Bad\r\n", "HTTP"),
        (b"SSH-2", "SSH"),
    ],
)
def test_another_protocol_is_named(probe, fake, greeting, name):
    broker = fake(ten())
    broker.tamper = lambda request, frame: greeting
    error = probe(broker.uri).error
    assert error["code"] == "PROTOCOL_ERROR"
    assert f"127.0.0.1:{broker.port}: it answers in {name}" in error["message"]


@pytest.mark.parametrize("api", [API_VERSIONS, METADATA, LIST_OFFSETS, FETCH])
@pytest.mark.parametrize(
    ("damage", "code", "text"),
    [
        (lambda f: f[:4] + b"\0\0\x30\x39" + f[8:], "PROTOCOL_ERROR", "not Kafka's reply"),
        (lambda f: b"\x7f\xff\xff\xff" + f[4:], "LIMIT_EXCEEDED", "2147483647 bytes exceeds"),
        (lambda f: struct.pack(">i", 11) + f[4:15], "PROTOCOL_ERROR", "is malformed"),
    ],
    ids=["correlation", "size", "short"],
)
def test_a_malformed_reply_is_refused(probe, fake, api, damage, code, text):
    broker = fake(ten())
    broker.tamper = lambda request, frame: damage(frame) if request.api == api else frame
    error = probe(broker.uri).error
    assert error["code"] == code and text in error["message"]


def test_an_advertised_address_that_is_closed_is_explained_and_can_be_mapped(probe, fake):
    broker = fake(ten())
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        broker.advertised = (b"127.0.0.1", closed.getsockname()[1])
        wrong, right = f"127.0.0.1:{broker.advertised[1]}", f"127.0.0.1:{broker.port}"
        error = probe(broker.uri, "timeout=3000").error
        assert error["code"] == "BROKER_LOST" and f"connect to {wrong}" in error["message"]
        assert right in error["hint"] and "advertised.listeners" in error["hint"]
        assert len(offsets(probe(broker.uri, f"broker.address.map={wrong}={right}").rows)) == 10


def test_each_bootstrap_address_gets_a_turn(probe, fake):
    broker = fake(ten())
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        ports = [closed.getsockname()[1], silent.getsockname()[1], broker.port]
        uri = f"kafka://{','.join(f'127.0.0.1:{port}' for port in ports)}/t"
        assert len(offsets(probe(uri, "timeout=50000").rows)) == 10


def test_no_broker_at_the_start(probe):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        error = probe(f"kafka://127.0.0.1:{closed.getsockname()[1]}/t").error
    assert error["code"] == "BROKER_LOST"
    assert "in 5.0 s" in error["message"] and "Connection refused" in error["message"]


@pytest.mark.parametrize(
    ("uri", "text"),
    [
        ("kafka://127.0.0.1:1", "names no topic"),
        ("kafka://127.0.0.1:1/a b", "a topic's name"),
        ("kafka://127.0.0.1:1/" + "x" * 250, "at most 249"),
        ("kafka:///t", "broker address 1 is malformed"),
        ("kafka://127.0.0.1:1,127.0.0.1:99999/t", "broker address 2 is malformed"),
        ("kafka://me:hunter2@127.0.0.1:1/t", "cannot hold a user or a password"),
    ],
)
def test_a_malformed_source_is_a_mistake(probe, uri, text):
    result = probe(uri)
    assert result.error["code"] == "USAGE" and text in result.error["message"]
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("api", [LIST_OFFSETS, FETCH])
def test_passing_errors_are_retried(probe, fake, api):
    troubled = ten()
    troubled.codes[api] = [3, 5, 6, 7, 9, 56, 74, 75, 78, 100]
    lines = probe(fake(ten(), troubled).uri, "timeout=50000", *QUICK).rows
    assert offsets(lines, 0) == offsets(lines, 1) == list(range(10))
    assert troubled.codes[api] == []


def test_one_failing_partition_holds_up_no_other(probe, fake):
    troubled = ten()
    troubled.codes[FETCH] = [6] * 100000
    live = probe.start(fake(troubled, ten()).uri, *QUICK)
    assert offsets(until(live, partition=1, last=1), 1) == list(range(10))
    assert "partition 0, and will keep trying" in live.event("warning")["message"]
    troubled.codes.clear()
    assert offsets(live.wait().rows) == list(range(10))


@pytest.mark.parametrize(
    ("code", "ours", "text"),
    [
        (29, "ACCESS_DENIED", "TOPIC_AUTHORIZATION_FAILED"),
        (76, "SOURCE_ERROR", "UNSUPPORTED_COMPRESSION_TYPE"),
        (999, "SOURCE_ERROR", "error 999"),
    ],
)
def test_lasting_errors_name_the_topic(probe, fake, code, ours, text):
    broker = fake(ten())
    broker.logs[0].codes[FETCH] = [code]
    in_fetch = probe(broker.uri).error
    broker.topic_code = code
    for error in (in_fetch, probe(broker.uri).error):
        assert error["code"] == ours and 'topic "t"' in error["message"]
        assert text in error["message"]


def test_a_partition_may_be_without_a_leader_for_a_while(probe, fake):
    broker = fake(ten())
    broker.logs[0].has_leader = False
    live = probe.start(broker.uri, "timeout=50000", *QUICK)
    wait_until(lambda: sum(r.api == METADATA for r in broker.requests) > 3, "retries")
    broker.logs[0].has_leader = True
    assert offsets(live.wait().rows) == list(range(10))


def test_a_connection_cut_anywhere_loses_and_repeats_nothing(probe, fake):
    broker = fake(Log([counting(2 * n, 2) for n in range(200)]))
    cuts = itertools.count()

    def cut(request, frame):
        if request.api != FETCH or (at := next(cuts)) % 2:
            return frame
        return frame[: min(at, len(frame) - 1)]

    broker.tamper = cut
    short = ("request.timeout.ms=20", "max.partition.fetch.bytes=170", "timeout=50000")
    assert offsets(probe(broker.uri, *short, *QUICK).rows) == list(range(400))


@pytest.mark.parametrize(
    ("tamper", "text"),
    [
        (hang_up_on(FETCH), "closed the connection"),
        (lambda request, frame: b"" if request.api == FETCH else frame, "did not answer Fetch"),
    ],
    ids=["closed", "silent"],
)
def test_a_bounded_read_gives_up(probe, fake, tamper, text):
    broker = fake(ten())
    broker.tamper = tamper
    error = probe(broker.uri, "timeout=3000").error
    assert error["code"] == "BROKER_LOST" and text in error["message"]


def test_a_log_that_never_reaches_its_end_is_a_stall(probe, fake):
    log = ten()
    log.end = 12
    error = probe(fake(log).uri, "timeout=3000").error
    assert error["code"] == "BROKER_LOST"
    assert "sends nothing from offset 10, though the log should reach 12" in error["message"]


@pytest.mark.parametrize("outage", ["closed", "silent", "throttled"])
def test_an_outage_or_a_throttle_is_not_idleness(probe, fake, outage):
    broker = fake(ten())
    live = probe.start(broker.uri, "follow", "fetch.wait.max.ms=20")
    until(live, caught_up=1)
    over = threading.Event()
    if outage == "throttled":
        broker.throttle_ms = 100
    elif outage == "closed":
        broker.tamper = lambda request, frame: frame if over.is_set() else None
    else:
        broker.tamper = lambda request, frame: frame if over.wait() else None
    assert live.row()["caught_up"] == 0
    if outage != "silent":
        text = {"closed": "will keep trying", "throttled": "quota"}[outage]
        assert text in live.event("warning")["message"]
    broker.throttle_ms = 0
    over.set()
    assert live.row()["caught_up"] == 1
    broker.logs[0].batches.append(counting(10, 1))
    assert offsets(until(live, caught_up=1)) == [10]


def test_a_caller_that_was_held_up_is_not_told_of_idleness(probe, fake):
    broker = fake(Log(), Log())
    with subprocess.Popen([probe.program, broker.uri, "follow"], stdout=subprocess.PIPE) as held:
        try:
            lines = map(json.loads, held.stdout)
            assert [next(lines).get("caught_up") for _ in range(3)] == [None, 1, 1]
            broker.logs[1].batches.append(counting(0, 5000))  # More than its pipe holds.
            next(lines)
            time.sleep(2.5)
            broker.logs[0].batches.append(counting(0, 1))
            news = next(line for line in lines if line["partition"] == 0)
            assert news.get("caught_up") == 0
        finally:
            held.kill()


def test_a_quiet_broker_gets_one_waiting_fetch_for_all_its_partitions(probe, fake):
    broker = fake(ten(), ten(), Log(), Log())
    live = probe.start(broker.uri, "follow", "fetch.wait.max.ms=600000")
    wait_until(lambda: broker.fetches and broker.fetches[-1]["wait_ms"], "a waiting fetch")
    assert len(broker.fetches) == 3 and len(broker.fetches[-1]["items"]) == 4
    broker.logs[3].batches.append(counting(0, 1))
    until(live, partition=3, offset=0)
    assert live.stop().status == 0


def test_in_a_crowd_a_quiet_topic_keeps_no_fetch_waiting_until_it_stirs(probe, fake):
    broker = fake(Log())
    live = probe.start(broker.uri, "follow", "crowd", "fetch.wait.max.ms=100")

    def last_waits(*waits):
        return [fetch["wait_ms"] for fetch in broker.fetches[-len(waits) :]] == list(waits)

    wait_until(lambda: last_waits(0, 0, 0), "fetches that do not wait")
    broker.logs[0].batches.append(counting(0, 1))
    until(live, offset=0)
    wait_until(lambda: any(f["wait_ms"] and f["items"][0][2] for f in broker.fetches), "a wait")
    assert live.stop().status == 0


def test_the_next_fetch_is_sent_before_this_one_is_answered(probe, fake):
    broker = fake(ten(), ten())
    broker.tamper = lambda request, frame: b"" if request.api == FETCH else frame
    probe.start(broker.uri, "request.timeout.ms=600000")
    wait_until(lambda: len(broker.fetches) == 2, "a second fetch")
    assert [[item[0] for item in fetch["items"]] for fetch in broker.fetches] == [[0], [1]]


def test_brokers_that_all_move_are_found_again_through_the_bootstrap(probe, fake):
    log = ten()
    bootstrap, old, new = fake(log), fake(log), fake(log)
    bootstrap.advertised = old.advertised
    live = probe.start(bootstrap.uri, "follow")
    until(live, caught_up=1)
    bootstrap.advertised = new.advertised
    old.tamper = lambda request, frame: None
    log.batches.append(counting(10, 1))
    assert offsets(until(live, offset=10)) == [10]
    assert new.fetches


def test_another_cluster_stops_the_read(probe, fake):
    broker = fake(ten())
    live = probe.start(broker.uri, "follow", REFRESH)
    until(live, caught_up=1)
    broker.cluster_id = b"second"
    assert "belongs to cluster second, and we began on first" in live.wait().error["message"]


def test_metadata_from_a_broker_that_is_behind_is_passed_over(probe, fake):
    current = ten()
    current.epoch = 5
    leader, bootstrap = fake(current, current), fake(current, current)
    bootstrap.advertised = leader.advertised
    live = probe.start(bootstrap.uri, "follow", REFRESH)
    until(live, caught_up=1)
    bootstrap.logs = [Log(epoch=4)]
    seen = len(bootstrap.requests)
    wait_until(lambda: len(bootstrap.requests) > seen + 2, "stale answers")
    current.batches.append(counting(10, 1))
    assert {until(live, offset=10)[-1]["partition"] for _ in range(2)} == {0, 1}
    assert {epoch for fetch in leader.fetches for _, epoch, _, _ in fetch["items"]} == {5}


def elect(broker, keep, epoch_end):
    """A new leader that has the first `keep` batches, and then twenty records of its own."""
    kept = broker.logs[0].batches[:keep]
    own = counting(kept[-1].last_offset + 1, 20, epoch=1)
    broker.logs[0] = Log([*kept, own], epoch=1, epoch_ends={0: epoch_end})


@pytest.mark.parametrize("epoch_end", [10, -1], ids=["clean", "undefined"])
def test_a_new_leader_is_asked_before_reading_on(probe, fake, epoch_end):
    broker = fake(ten())
    live = probe.start(broker.uri, "follow")
    until(live, caught_up=1)
    elect(broker, 2, epoch_end)
    assert offsets(until(live, offset=29)) == list(range(10, 30))
    assert any(request.api == EPOCH_END for request in broker.requests)


def test_truncation_is_lost_data(probe, fake):
    broker = fake(ten())
    stopping, going = (
        probe.start(broker.uri, "follow"),
        probe.start(broker.uri, "follow", "continue"),
    )
    for live in (stopping, going):
        until(live, caught_up=1)
    elect(broker, 1, 4)
    text = "cut back to offset 4 by a new leader, after it had been read up to 10"
    error = stopping.wait().error
    assert error["code"] == "DATA_LOST" and text in error["message"]
    assert text in going.event("warning")["message"]
    assert offsets(until(going, offset=23)) == list(range(4, 24))


def test_retention_before_the_first_fetch_moves_the_earliest(probe, fake):
    broker = fake(ten())

    def expire(request, frame):
        if sum(r.api == LIST_OFFSETS for r in broker.requests) == 2:
            broker.logs[0].start = 4
        return frame

    broker.tamper = expire
    result = probe(broker.uri)
    assert offsets(result.rows) == list(range(4, 10)) and result.stderr == ""


def test_retention_that_overtakes_the_read_is_lost_data(probe, fake):
    broker = fake(Log([counting(0, 4), counting(4, 3), counting(7, 3)]))

    def expire(records):
        broker.logs[0].start = 7
        return records

    broker.cut = expire
    error = probe(broker.uri, "max.partition.fetch.bytes=1").error
    assert error["code"] == "DATA_LOST" and "the 3 offsets from 4 were deleted" in error["message"]


def test_shares_follow_backlogs_so_that_partitions_end_together(probe, fake):
    broker = fake(Log([counting(0, 800)]), Log([counting(0, 100)]))
    assert len(records(probe(broker.uri).rows)) == 900
    shares = {index: size for fetch in broker.fetches for index, _, _, size in fetch["items"]}
    assert shares == {0: 8 << 20, 1: 1 << 20}
