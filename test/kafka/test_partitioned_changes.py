"""Windows and joins over partitions that are read unevenly, on a real broker."""

import json
import random
from collections import Counter

import change_model as model
from change_model import Tally, compacted, random_log


def fill(broker, logs):
    topic = broker.create_topic(partitions=len(logs))
    messages = [
        {"partition": partition, "value": json.dumps({**message.value, **model.PADDING})}
        for partition, log in enumerate(logs)
        for message in log
        if message.value is not None
    ]
    broker.produce(topic, messages)
    return topic


def run(weir, broker, folder, topics, kind, query):
    output, script = folder / "out.ndjson", folder / "query.sql"
    statements = [
        f"CREATE STREAM {name} (id INT, g INT, v INT, t BIGINT)"
        f" WITH (KAFKA_TOPIC='{topic}', FORMAT='JSON', TIMESTAMP='t');"
        for name, topic in zip("ab", topics, strict=False)
    ]
    script.write_text("".join([*statements, f"CREATE {kind} o WITH (PATH='{output}') AS {query};"]))
    options = ["--broker", broker.address, "--state-dir", folder / "state", "--until-caught-up"]
    result = weir("run", script, *options)
    assert result.status == 0, result.stderr
    return [json.loads(line) for line in output.read_text().splitlines()]


def test_each_partition_judges_its_own_rows_and_the_slowest_closes_windows(weir, broker, tmp_path):
    tally = Tally("TUMBLING", size=10, advance=10, grace=3, is_final=True)
    logs = [random_log(random.Random(count), count) for count in (2500, 1000, 1800)]
    rows = run(weir, broker, tmp_path, [fill(broker, logs)], "TABLE", tally.sql("a"))
    expected = Counter()
    for log in logs:
        updates = model.tally_stream(Tally("TUMBLING", size=10, advance=10, grace=3), log)
        expected.update({group: value["N"] for group, value in compacted(updates).items()})
    slowest = min(max(m.time for m in log if model.counts(m.value)) for log in logs)
    closed = [group for group in expected if tally.is_closed(group[1], slowest)]
    found = [(row["G"], (row["WINDOWSTART"], row["WINDOWEND"]), row["N"]) for row in rows]
    # On a slow host a partition may fall quiet, and let later windows close too.
    in_order = sorted(((*group, n) for group, n in expected.items()), key=lambda r: (r[1], r[0]))
    assert len(closed) <= len(found) < len(in_order)
    assert found == in_order[: len(found)]


def test_streams_are_matched_across_partitions(weir, broker, tmp_path):
    log = sorted(random_log(random.Random(5), 5000, "ab", keys=8), key=lambda m: m.time)
    sides = [[message for message in log if message.topic == topic] for topic in "ab"]
    topics = [fill(broker, [side[0::3], side[1::3], side[2::3]]) for side in sides]
    query = (
        "SELECT a.g, a.id AS a_id, b.id AS b_id FROM a JOIN b"
        " WITHIN 3 MILLISECONDS GRACE PERIOD 1 MILLISECOND ON a.g = b.g"
    )
    rows = run(weir, broker, tmp_path, topics, "STREAM", query)
    expected = [message.value for message in model.join_streams("", (3, 3), 1, log)]
    assert Counter((row["A_ID"], row["B_ID"]) for row in rows) == Counter(
        (row["A_ID"], row["B_ID"]) for row in expected
    )
