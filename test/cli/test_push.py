"""Push queries, and pull queries on streams, over files and through `weir serve`."""

import json

import pytest
from querying import Client, eventually

LATEST = {"auto_offset_reset": "latest"}


@pytest.fixture
def append(tmp_path):
    def write(numbers, note=""):
        with (tmp_path / "events.ndjson").open("a") as file:
            file.write("".join(json.dumps({"n": n, "note": note}) + "\n" for n in numbers))

    write([])
    return write


@pytest.fixture
def client(weir, tmp_path, append):
    started = Client(weir, "--data-dir", tmp_path)
    started.execute("""CREATE STREAM events (n INT, note STRING)
        WITH (PATH='events.ndjson', VALUE_FORMAT='JSON');""")
    yield started
    started.stop()


def test_each_query_starts_where_it_asks_and_counts_its_own_limit(client, append):
    append(range(3))
    every = "SELECT n FROM events EMIT CHANGES LIMIT 5;"
    first = client.push(every)
    assert first.take(3) == [[0], [1], [2]]
    second, late = client.push(every), client.push(every, **LATEST)
    append(range(3, 9))
    assert first.rest() == [[3], [4]]
    assert second.rest() == [[0], [1], [2], [3], [4]]
    assert late.rest() == [[3], [4], [5], [6], [7]]
    assert client.pull("SELECT n * 2 FROM events WHERE n > 6;") == [[14], [16]]


def test_aggregates_on_one_reading_count_from_their_own_starts(client, append):
    count = "SELECT COUNT(*) FROM events EMIT CHANGES;"
    eager = client.push(count, cache_max_bytes_buffering="0", **LATEST)
    coalesced = client.push(count, **LATEST)
    append(range(3))
    assert eager.take(3) == [[1], [2], [3]]
    assert coalesced.take(1) == [[3]]
    later = client.push(count, cache_max_bytes_buffering="0", **LATEST)
    append([7])
    assert (eager.take(1), coalesced.take(1), later.take(1)) == ([[4]], [[4]], [[1]])


def test_many_clients_get_every_row_from_one_reading_that_ends_with_them(client, append):
    select = "SELECT n FROM events WHERE n % {} = 0 EMIT CHANGES;"
    steps = [1 + at % 50 for at in range(200)]
    clients = [client.push(select.format(step), **LATEST) for step in steps]
    append(range(3000))
    for step, rows in zip(steps, clients, strict=True):
        wanted = [[n] for n in range(0, 3000, step)]
        assert rows.take(len(wanted)) == wanted
    assert client.count_readings("events.ndjson") == 1
    for rows in clients:
        rows.close()
    eventually(lambda: client.count_readings("events.ndjson") == 0)


def test_a_client_that_does_not_read_is_dropped_and_another_gets_every_row(client, append):
    select = "SELECT n, REPLACE(note, 'x', note) FROM events EMIT CHANGES LIMIT 6000;"
    idle, busy = client.push(select, **LATEST), client.push(select, **LATEST)
    append(range(6000), "x" * 100)
    assert [row[0] for row in busy.rest()] == list(range(6000))
    *rows, fault = idle.rest()
    assert [row[0] for row in rows] == list(range(len(rows)))
    assert "has not kept up" in fault["message"]


def test_a_lone_client_sets_the_pace_of_more_rows_than_could_be_held(client, append):
    append(range(6000), "x" * 100)
    rows = client.push("SELECT n, REPLACE(note, 'x', note) FROM events;")
    assert client.pull("SELECT n FROM events WHERE n = 5999;") == [[5999]]
    assert [row[0] for row in rows.rest()] == list(range(6000))


def test_values_are_written_as_ksqldb_writes_them(client, append):
    append([1], 'a"\n')
    select = """SELECT note, CAST('2024-03-09T07:05' AS TIMESTAMP), CAST('2024-03-09' AS DATE),
        1.50, 2E10, n / 0.0E0, TO_BYTES('hi', 'utf8'), MAP(n := ARRAY[TRUE, NULL]),
        STRUCT(a := CAST(NULL AS INT)) FROM events;"""
    assert client.push(select).lines() == [
        '["a\\"\\n","2024-03-09T07:05:00.000","2024-03-09",1.50,2.0E10,"Infinity","aGk=",'
        '{"1":[true,null]},{"A":null}]'
    ]


def test_a_source_that_cannot_be_opened_is_refused_at_once(client):
    client.execute("CREATE STREAM lost (n INT) WITH (PATH='lost.ndjson', VALUE_FORMAT='JSON');")
    assert "lost.ndjson" in client.refusal("SELECT * FROM lost;")
    assert "no broker" in client.refusal("PRINT events;")
