"""The whole program on a real topic."""

import json

from confluent_kafka import TopicPartition


def payment(second, partition=0, **arguments):
    value = json.dumps({"n": second, "ts": f"2026-07-18 10:{second // 60:02}:{second % 60:02}"})
    return {"value": value, "partition": partition, **arguments}


def test_what_a_record_has_besides_its_value(weir, broker):
    topic = broker.create_topic(partitions=2)
    extras = {"key": "k", "headers": [("h", b"1")], "timestamp": 1500}
    broker.produce(topic, [{"value": None, "partition": 1}, payment(7, 1, **extras)])
    query = f"SELECT n, _key, _headers, _topic, _partition, _offset, _timestamp FROM {topic}"
    (row,) = weir("--from", broker.uri(topic), query).rows
    assert list(row.values()) == [7, "k", {"h": "1"}, topic, 1, 1, "1970-01-01 00:00:01.5"]


def test_bounds_and_gaps(weir, broker):
    topic = broker.create_topic()
    broker.produce(topic, [payment(n, timestamp=1000 * (n + 1)) for n in range(10)])

    def run(*options):
        return weir("--from", broker.uri(topic), *options, f"SELECT n FROM {topic}")

    assert run("--start", "1970-01-01 00:00:03", "--end", "0:4").rows == [{"n": 2}, {"n": 3}]
    for deletion in broker.admin.delete_records([TopicPartition(topic, 0, 9)]).values():
        deletion.result()
    assert run("--start", "0:1").error["code"] == "DATA_LOST"
    result = run("--start", "0:1", "--on-gap", "continue")
    assert result.rows == [{"n": 9}] and len(result.events("warning")) == 1


def test_settings_from_a_file_and_from_options(weir, broker, tmp_path):
    topic, file = broker.create_topic(), tmp_path / "client.properties"
    broker.produce(topic, [payment(1)])
    file.write_text("max.poll.records=5\ndecompressed.batch.max.bytes=1000\n")
    command = ["--from", broker.uri(topic), "-F", file, f"SELECT n FROM {topic}"]
    result = weir(*command)
    assert result.rows == [{"n": 1}] and "max.poll" in result.events("warning")[0]["message"]
    result = weir("-X", "sasl.password=hunter2", *command)
    assert result.status == 2 and "hunter2" not in result.stderr


def test_a_bad_record_is_named_by_its_offset(weir, broker):
    topic = broker.create_topic(partitions=2)
    broker.produce(topic, [payment(1), payment(2, 1), {"value": '{"n":', "partition": 1}])
    error = weir("--from", broker.uri(topic), f"SELECT n FROM {topic}").error
    assert f'topic "{topic}", partition 1, offset 1' in error["message"]


def test_a_window_closes_when_every_partition_has_passed_it(weir, broker):
    topic = broker.create_topic(partitions=2)
    query = f"SELECT TUMBLE(ts, INTERVAL '1 MINUTE') AS w, sum(n) AS total FROM {topic} GROUP BY 1"
    live = weir.start("--from", broker.uri(topic), "--follow", query)
    broker.produce(topic, [payment(1), payment(130)])
    broker.produce(topic, [payment(2, 1), payment(70, 1)])
    assert live.row() == {"w": "2026-07-18 10:00:00", "total": 3}
    assert live.stop().stats["late_dropped"] == 0


def test_a_blank_message_is_not_a_bad_record(weir, broker):
    topic = broker.create_topic()
    broker.produce(topic, [" ", payment(1), "\r\n", payment(2)])
    assert weir("--from", broker.uri(topic), f"SELECT n FROM {topic}").rows == [{"n": 1}, {"n": 2}]
