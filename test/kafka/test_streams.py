"""Time across partitions, tables that stay current, and widening, on a real broker."""

import itertools
import json
import random

import pytest
from confluent_kafka.admin import NewPartitions
from window_model import Window, random_log, record, stamp

MINUTES = "SELECT TUMBLE(ts, INTERVAL 1 MINUTE) AS w, count(*) AS n FROM {} GROUP BY w"


def message(partition, value, **more):
    return {"partition": partition, "value": value and json.dumps(value), **more}


def at(partition, second):
    return message(partition, {"ts": stamp(second)})


def follow(weir, broker, topic, sql, *options):
    return weir.start("--from", broker.uri(topic), "--follow", *options, sql.format(f'"{topic}"'))


def await_rows_in(live, count):
    while live.event("progress")["rows_in"] < count:
        pass


@pytest.mark.parametrize("seed", range(6))
def test_live_windows_are_the_same_for_any_arrival_order_batching_and_workers(weir, broker, seed):
    chance = random.Random(seed)
    window, delay = Window(*[("TUMBLE", 7, 7), ("HOP", 9, 6), ("SESSION", 4, 4)][seed % 3]), seed
    logs = [random_log(chance, 150, 1000 * partition) for partition in range(3)]
    kept = [row for log in logs for row in window.on_time(log, delay)]
    end = {"id": 9999, "k": "end", "t": 100_000}
    expected, _ = window.results([*kept, end], end["t"] - delay)
    for workers, waves, batch in [(1, 1, 10_000), (4, 8, 1), (2, 3, 17)]:
        topic = broker.create_topic(partitions=3)
        options = ["--workers", workers, "--watermark-delay", f"{delay}s"]
        live = follow(weir, broker, topic, window.query("{}"), *options)
        # Any interleaving that keeps each partition's own order; some partitions come much later.
        rests = [iter([*log, end]) for log in logs]
        turns = [
            (chance.random() * (1 + chance.randrange(3) * p), p)
            for p in range(3)
            for _ in range(151)
        ]
        messages = [message(p, record(next(rests[p]))) for _, p in sorted(turns, reverse=seed % 2)]
        size = -(-len(messages) // waves)
        for start in range(0, len(messages), size):
            broker.produce(topic, messages[start : start + size], {"batch.num.messages": batch})
        assert live.rows(len(expected)) == expected
        result = live.stop()
        assert (result.rows, result.stats["late_dropped"]) == ([], 450 - len(kept))


def test_an_idle_partition_lets_go_and_wakes_at_what_has_closed(weir, broker):
    topic = broker.create_topic(partitions=2)
    options = ["--idle-partition-timeout", "500ms", "--progress-interval", "20ms"]
    broker.produce(topic, [at(0, 10), at(0, 70)])
    live = follow(weir, broker, topic, MINUTES, *options)
    assert live.row() == {"w": stamp(0), "n": 1}
    broker.produce(topic, [at(1, 20)])
    await_rows_in(live, 3)
    assert live.stop().stats["late_dropped"] == 1


def test_a_partition_that_is_added_joins_the_windows(weir, broker):
    topic = broker.create_topic()
    options = ["-X", "metadata.max.age.ms=100", "--progress-interval", "20ms"]
    live = follow(weir, broker, topic, MINUTES, *options)
    broker.produce(topic, [at(0, 10)])
    await_rows_in(live, 1)
    broker.admin.create_partitions([NewPartitions(topic, 2)])[topic].result()
    broker.wait_for_topic(topic, 2)
    broker.produce(topic, [at(1, 20)])
    await_rows_in(live, 2)
    broker.produce(topic, [at(0, 70), at(1, 30), at(1, 70)])
    assert live.row() == {"w": stamp(0), "n": 3}


def test_a_bounded_query_reads_a_topic_again_for_a_wider_type(weir, broker):
    topic = broker.create_topic(partitions=2)
    values = [{"v": 1}] * 30_000 + [{"v": 0.5, "late": "x"}]
    broker.produce(topic, [message(n % 2, value) for n, value in enumerate(values)])
    result = weir("--from", broker.uri(topic), f'SELECT sum(v) AS v FROM "{topic}"')
    assert (result.rows, result.stats["rows_in"]) == ([{"v": 30_000.5}], len(values))
    assert weir("--from", broker.uri(topic), f'SELECT max(late) m FROM "{topic}"').rows == [
        {"m": "x"}
    ]


def customer(key, tier):
    return message(0, tier and {"id": key, "tier": tier}, key=str(key))


@pytest.fixture
def customers(broker):
    topic = broker.create_topic(config={"cleanup.policy": "compact"})
    history = [(1, "bronze"), (2, "gold"), (3, "gold"), (1, "silver"), (3, None)]
    broker.produce(topic, list(itertools.starmap(customer, history)))
    return topic


def test_a_topic_as_a_table_has_each_keys_latest_record(weir, broker, customers, jsonl):
    orders = jsonl("orders", [{"id": n} for n in (1, 2, 3)])
    sql = "SELECT id, tier, c._offset AS o FROM orders LEFT JOIN c USING (id)"
    assert weir("--from", orders, "--table", f"c={broker.uri(customers)}", sql).rows == [
        {"id": 1, "tier": "silver", "o": 3},
        {"id": 2, "tier": "gold", "o": 1},
        {"id": 3, "tier": None, "o": None},
    ]


def test_a_table_keeps_its_rows_while_it_sheds_deleted_keys(weir, broker, customers, jsonl):
    passing = [customer(key, tier) for key in range(10, 10_000) for tier in ("new", None)]
    broker.produce(customers, [*passing, customer(2, "last")])
    orders = jsonl("orders", [{"id": n} for n in (1, 2, 3, 10, 9999)])
    sql = "SELECT id, tier FROM orders JOIN c USING (id)"
    assert weir("--from", orders, "--table", f"c={broker.uri(customers)}", sql).rows == [
        {"id": 1, "tier": "silver"},
        {"id": 2, "tier": "last"},
    ]


@pytest.mark.parametrize("memory_mb", [100, 0])
def test_a_topic_as_a_table_stays_current(weir, broker, customers, memory_mb):
    sql = "SELECT o.id, tier FROM stdin o LEFT JOIN c ON c.id = o.id AND tier <> 'closed'"
    options = ["--table", f"c={broker.uri(customers)}", "--progress-interval", "20ms"]
    live = weir.start("--from", "-", "--follow", *options, "--state-memory-mb", memory_mb, sql)
    orders = [{"id": n} for n in (1, 2, 3)]
    live.send(*orders)
    assert [row["tier"] for row in live.rows(3)] == ["silver", "gold", None]
    # Enough updates to make the index shed its garbage. Each is a retraction and a new record.
    churn = [customer(3, "x" * 500 + str(n)) for n in range(5000)]
    broker.produce(
        customers, [*churn, customer(1, None), customer(2, "closed"), customer(3, "new")]
    )
    await_rows_in(live, 2 + 3 + (2 * 5000 - 1) + 1 + 2 + 2)
    live.send(*orders)
    assert [row["tier"] for row in live.rows(3)] == [None, None, "new"]
    assert live.wait().rows == []


def test_an_interval_join_of_two_topics_gives_the_unmatched_once_time_has_passed(weir, broker):
    orders, payments = broker.create_topic(), broker.create_topic()

    def event(number, second):
        return message(0, {"id": number, "ts": stamp(second)})

    broker.produce(orders, [event(1, 0), event(2, 1)])
    broker.produce(payments, [event(1, 30)])
    sql = """SELECT o.id, p.ts FROM {} o LEFT JOIN p
        ON p.id = o.id AND p.ts BETWEEN o.ts AND o.ts + INTERVAL 1 MINUTE"""
    live = follow(weir, broker, orders, sql, "--stream", f"p={broker.uri(payments)}")
    assert live.row() == {"id": 1, "ts": stamp(30)}
    broker.produce(payments, [event(2, 67)])
    assert live.row() == {"id": 2, "ts": None}
    assert live.stop().rows == []
