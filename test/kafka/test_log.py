"""What a log may hold, against the scripted broker."""

import itertools
import random

import pytest
from batches import (
    ABORT,
    APPEND_TIME,
    COMMIT,
    CONTROL,
    GZIP,
    TRANSACTIONAL,
    Batch,
    batch,
    counting,
    marker,
    message,
    record,
    wrapper,
)
from fake import Log
from probing import offsets, records, values


def test_a_reply_may_end_at_any_byte_of_a_batch(probe, fake):
    log = Log([counting(n, 1) for n in range(100, 300)], start=100)
    broker, size = fake(log), len(log.batches[0].data)
    extra = itertools.count()
    broker.cut = lambda data: data[: size + next(extra) % size]
    assert offsets(probe(broker.uri).rows) == list(range(100, 300))
    assert len(broker.fetches) > size


def test_a_damaged_batch_is_named_after_the_records_before_it(probe, fake):
    damaged = Batch(5, counting(3, 3).data[:-2] + b"9\0")
    broker = fake(Log([counting(0, 3), damaged]))
    result = probe(broker.uri)
    assert result.stdout.count('"record"') == 3
    assert 'topic "t", partition 0, offset 3: a batch is damaged' in result.error["message"]
    assert values(probe(broker.uri, "check.crcs=false").rows) == list("012349")


def test_damage_cannot_disguise_data_as_a_marker(probe, fake):
    data = bytearray(counting(0, 3).data)
    data[22] |= CONTROL
    assert "a batch is damaged" in probe(fake(Log([Batch(2, bytes(data))])).uri).error["message"]


def test_gaps_empty_batches_and_unknown_markers_are_passed(probe, fake):
    log = [
        batch(0, [record(1, b"1"), record(4, b"4")], last_delta=8),
        batch(9, [], last_delta=3, attributes=GZIP),
        batch(20, [], last_delta=0, attributes=TRANSACTIONAL | CONTROL, producer=1),
        marker(21, 1, 77),
        batch(30, [record(0, b"30")], last_delta=5),
    ]
    broker = fake(Log(log))
    for size in (1, 1000):
        lines = probe(broker.uri, f"max.partition.fetch.bytes={size}").rows
        assert offsets(lines) == [1, 4, 30] and values(lines) == ["1", "4", "30"]
    assert offsets(probe(broker.uri, "start=0:2", "end=0:25").rows) == [4]


def test_batches_that_overlap_repeat_nothing(probe, fake):
    log = Log([counting(0, 5), counting(2, 2), counting(3, 4)])
    assert offsets(probe(fake(log).uri).rows) == list(range(7))


def test_times(probe, fake):
    deltas = [record(0, b"a", time_delta=2**40), record(1, b"b", time_delta=-999)]
    log = [
        batch(0, deltas),
        batch(2, deltas, attributes=APPEND_TIME, time=5000),
        batch(4, [record(0, b"c")], time=-1),
    ]
    times = [line.get("time") for line in records(probe(fake(Log(log)).uri).rows)]
    assert times == [1000 + 2**40, 1, 5000, 5000, None]


def test_a_header_name_that_is_not_text_is_mended(probe, fake):
    log = Log([batch(0, [record(0, b"a", headers=[(b"x\xff", b"\xff")])])])
    assert records(probe(fake(log).uri).rows)[0]["headers"] == [["x\xef\xbf\xbd", "\xff"]]


def test_old_formats_mix_with_the_new(probe, fake):
    log = [
        message(0, 0, b"0", key=b"k"),
        wrapper([1, 2, 4], magic=0),
        message(5, 1, b"5"),
        message(6, 1, None),
        wrapper([7, 9, 10], magic=1),
        counting(11, 2),
    ]
    broker, everything = fake(Log(log)), [0, 1, 2, 4, 5, 7, 9, 10, 11, 12]
    lines = probe(broker.uri).rows
    assert offsets(lines) == everything and values(lines) == list(map(str, everything))
    assert [(r["key"], r.get("time")) for r in records(lines)[:7:2]] == [
        ("k", None),
        (None, None),
        (None, 1005),
        (None, 1002),
    ]
    assert offsets(probe(broker.uri, "start=0:2", "end=0:10").rows) == [2, 4, 5, 7, 9]


@pytest.mark.parametrize("seed", range(5))
def test_aborted_records_are_hidden_whatever_the_order_of_the_list(probe, fake, seed):
    generator = random.Random(seed)
    log, open_offsets, committed, everything = Log(), {}, [], []
    for offset in range(400):
        producer = generator.randrange(4)
        if producer in open_offsets and (generator.random() < 0.4 or offset > 350):
            kind, written = generator.choice([ABORT, COMMIT]), open_offsets.pop(producer)
            log.batches.append(marker(offset, producer, kind))
            if kind == ABORT:
                log.aborted.append((producer, written[0]))
            else:
                committed += written
        elif offset > 350 or generator.random() < 0.2:
            log.batches.append(counting(offset, 1, producer=producer))
            committed.append(offset)
            everything.append(offset)
        else:
            log.batches.append(counting(offset, 1, attributes=TRANSACTIONAL, producer=producer))
            open_offsets.setdefault(producer, []).append(offset)
            everything.append(offset)
    generator.shuffle(log.aborted)
    broker = fake(log)
    assert offsets(probe(broker.uri).rows) == sorted(committed)
    assert offsets(probe(broker.uri, "isolation.level=read_uncommitted").rows) == everything


def test_a_sample_is_the_same_however_replies_are_cut(probe, fake):
    sizes = [100, 0, 3, 100, *[1] * 16]
    broker = fake(*(Log([counting(n, 1) for n in range(size)]) for size in sizes))
    samples = []
    for size in (1, 300, 100000):
        lines = probe(broker.uri, "sample=140", f"max.partition.fetch.bytes={size}").rows
        samples.append([(line["partition"], line["offset"]) for line in records(lines, "sample")])
        assert [offsets(lines, p) for p in range(20)] == [list(range(size)) for size in sizes]
    taken = [100, 0, 3, 21, *[1] * 16]
    assert samples[0] == samples[1] == samples[2]
    assert sorted(samples[0]) == [(p, n) for p, count in enumerate(taken) for n in range(count)]


@pytest.mark.parametrize("mode", [(), ("follow",)], ids=["bounded", "following"])
def test_a_sample_of_everything_ends(probe, fake, mode):
    broker = fake(Log([counting(0, 5), marker(5, 1, COMMIT)]), Log(), Log([counting(0, 2)]))
    live = probe.start(broker.uri, f"sample={2**64 - 1}", *mode)
    lines = live.rows(9)
    assert values(lines, "sample") == list("0123401") and lines[-1]["kind"] != "sample"


def test_a_sample_fetches_little(probe, fake):
    broker = fake(Log([counting(100 * n, 100) for n in range(100)]))
    probe(broker.uri, "sample=10")
    assert [fetch["items"] for fetch in broker.fetches] == [
        [(0, 0, 0, 16384)],
        [(0, 0, 0, 8 << 20)],
    ]
