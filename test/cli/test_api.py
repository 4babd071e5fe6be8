"""ksqlDB's HTTP API, over files."""

import json
import signal
import subprocess

import pytest
from ksqldb import KSQLdbClient
from prometheus_client.parser import text_string_to_metric_families
from serving import Client, eventually, free_port

SETUP = """
CREATE STREAM visits (town STRING KEY, n INT, at BIGINT) WITH (PATH='visits.json', TIMESTAMP='at');
CREATE TABLE totals WITH (PATH='totals.json') AS
  SELECT town, SUM(n) AS total FROM visits GROUP BY town HAVING SUM(n) > 0;"""
PUSH = "SELECT * FROM totals EMIT CHANGES"
BY_KEY = "SELECT * FROM totals WHERE town = 'Bath';"


def visit(server, n):
    server.run(f"INSERT INTO visits VALUES ('Bath', {n}, 5000);")


@pytest.fixture
def server(serve):
    server = serve("--max-push-queries", 2)
    server.run(SETUP)
    return server


def test_statements_give_their_entities(serve):
    server = serve()
    stream, table = server.run(SETUP + "SET 'a'='b'; INSERT INTO visits (town) VALUES ('Ely');")
    assert (stream["commandId"], stream["commandSequenceNumber"]) == ("stream/`VISITS`/create", 1)
    status = {"status": "SUCCESS", "message": "Created query with ID CTAS_TOTALS_0"}
    assert table["commandStatus"] == {**status, "queryId": "CTAS_TOTALS_0"}
    assert server.ask("/status/table/%60TOTALS%60/create").json == table["commandStatus"]
    assert server.ask("/status/table/NONE/create").code == 40400
    kinds = {
        "SHOW STREAMS": "streams",
        "LIST TABLES EXTENDED": "source_descriptions",
        "SHOW QUERIES": "queries",
        "SHOW QUERIES EXTENDED": "query_descriptions",
        "SHOW TOPICS": "kafka_topics",
        "SHOW PROPERTIES": "properties",
        "SHOW FUNCTIONS": "function_names",
        "DESCRIBE FUNCTION round": "describe_function",
        "SHOW VARIABLES": "variables",
        "CREATE TYPE spot AS STRUCT<x DECIMAL(4, 1), tags MAP<STRING, INT>>": "currentStatus",
        "SHOW TYPES": "type_list",
        "DESCRIBE visits": "sourceDescription",
        "EXPLAIN CTAS_TOTALS_0": "queryDescription",
        "EXPLAIN SELECT n FROM visits EMIT CHANGES": "queryDescription",
        "PAUSE CTAS_TOTALS_0": "currentStatus",
        "DROP TABLE totals": "currentStatus",
    }
    entities = dict(zip(kinds, server.run(";".join(kinds) + ";"), strict=True))
    assert {sql: entity["@type"] for sql, entity in entities.items()} == kinds
    assert entities["SHOW QUERIES"]["queries"][0]["statusCount"] == {"RUNNING": 1}
    visits = entities["DESCRIBE visits"]["sourceDescription"]
    schema = {"type": "STRING", "fields": None, "memberSchema": None}
    assert visits["fields"][0] == {"name": "TOWN", "schema": schema, "type": "KEY"}
    assert (visits["sourceConstraints"], visits["timestamp"]) == (["TOTALS"], "AT")
    x, tags = entities["SHOW TYPES"]["types"]["SPOT"]["fields"]
    assert x["schema"]["parameters"] == {"precision": 4, "scale": 1}
    assert tags["schema"]["memberSchema"]["type"] == "INTEGER"
    assert server.ask("/status").json["commandStatuses"]["table/TOTALS/drop"] == "SUCCESS"


def test_a_mistake_anywhere_in_a_request_changes_nothing(serve):
    server = serve()
    answer = server.attempt(SETUP + "DESCRIBE nobody;")
    assert (answer.code, answer.json["@type"]) == (40001, "statement_error")
    assert answer.json["statementText"] == "DESCRIBE nobody;"
    assert answer.json["position"] == {"offset": 9, "size": 6}
    assert server.attempt(SETUP + "SELECT * FROM visits;").code == 40002
    assert server.run("SHOW STREAMS;")[0]["streams"] == []


def test_bad_requests_and_the_small_routes(server):
    assert [server.ask("/ksql", body).code for body in ("{", "[]", "{}")] == [40000] * 3
    assert server.attempt(";", streamsProperties={"auto.offset.reset": "soon"}).code == 40000
    assert server.ask("/query", {"ksql": BY_KEY * 2}).code == 40001
    assert server.ask("/query", {"ksql": "DROP TABLE totals;"}).code == 40001
    assert server.ask("/close-query", {"queryId": "none"}).code == 40000
    assert server.ask("/inserts-stream", "{}").code == 40004
    assert server.ask("/ksql").code == 40500
    assert (server.ask("/none").status, server.ask("/none").text) == (404, "Not Found")
    assert server.ask("/").headers["location"] == "/info"
    assert server.ask("/info").json["KsqlServerInfo"]["serverStatus"] == "RUNNING"
    assert server.ask("/v1/metadata").json["clusterId"] == server.ask("/v1/metadata/id").json
    assert server.ask("/is_valid_property/auto.offset.reset").json is True
    assert server.ask("/is_valid_property/auto.offset.rest").code == 40000
    [entity] = server.run("DESCRIBE ${name};", sessionVariables={"name": "totals"})
    assert entity["sourceDescription"]["type"] == "TABLE"


def test_a_pull_in_each_layout(server):
    visit(server, 2)
    eventually(lambda: server.pull(BY_KEY) == [["Bath", 2]])
    header, row = server.ask("/query", {"ksql": BY_KEY}).text.split("\n")
    assert header.endswith('"schema":"`TOWN` STRING KEY, `TOTAL` INTEGER"}},')
    assert row == '{"row":{"columns":["Bath",2]}}]'
    header, row = server.ask("/query-stream", {"sql": BY_KEY}, {"Accept": "application/json"}).json
    assert (header["columnTypes"], row) == (["STRING", "INTEGER"], ["Bath", 2])
    assert len(server.ask("/query", {"ksql": BY_KEY.replace("Bath", "Ely")}).json) == 1
    whole = server.ask("/query", {"ksql": "SELECT n FROM visits;"}).json
    assert whole[1:] == [{"row": {"columns": [2]}}, {"finalMessage": "Query Completed"}]


def test_a_push_in_each_layout_and_each_way_to_end_it(server):
    latest = {"auto.offset.reset": "latest"}
    with (
        server.open("/query", {"ksql": PUSH, "streamsProperties": latest}) as elements,
        server.open("/query-stream", {"sql": PUSH, "properties": latest}) as lines,
    ):
        first = json.loads(elements.readline()[1:-2])["header"]["queryId"]
        second = json.loads(lines.readline())["queryId"]
        assert server.ask("/query", {"ksql": PUSH}).code == 40003
        listed = server.run("SHOW QUERIES;")[0]["queries"]
        assert {query["id"] for query in listed if query["queryType"] == "PUSH"} == {first, second}
        for n, row in [
            (1, '["Bath",1]'),
            (-1, '["Bath",null],"tombstone":true'),
            (7, '["Bath",7]'),
        ]:
            visit(server, n)
            assert elements.readline().decode() == '{"row":{"columns":' + row + "}},\n"
        assert [lines.readline(), lines.readline()] == [b'["Bath",1]\n', b'["Bath",7]\n']
        assert server.run(f"TERMINATE {first};")[0]["wasTerminated"]
        assert server.ask("/close-query", {"queryId": second}).status == 200
        assert (elements.read(), lines.read()) == (b'{"finalMessage":"Query Completed"}]', b"")
    limited = server.ask("/query", {"ksql": "SELECT n FROM visits EMIT CHANGES LIMIT 1;"})
    assert limited.json[-1] == {"finalMessage": "Limit Reached"}


def test_a_push_ends_with_its_client_or_its_server(server):
    with server.open("/query-stream", {"sql": PUSH}):
        assert len(server.ask("/overview").json["pushQueries"]) == 1
    eventually(lambda: server.ask("/overview").json["pushQueries"] == [])
    with server.open("/query", {"ksql": PUSH}) as response:
        assert server.live.stop().status == 0
        assert json.load(response)[-1]["errorMessage"]["error_code"] == 50303


def test_a_client_from_pypi(server):
    client = KSQLdbClient(server.url)
    assert [table["name"] for table in client.ksql("SHOW TABLES;")[0]["tables"]] == ["TOTALS"]
    assert client.get_properties()[0]["name"] == "ksql.service.id"
    rows = [{"town": f"t{n % 7}", "n": 1, "at": n} for n in range(21000)]
    acknowledgements = client.inserts_stream("visits", rows)
    assert acknowledgements == [{"status": "ok", "seq": n} for n in range(len(rows))]
    query = "SELECT total FROM totals WHERE town = 't3';"
    eventually(lambda: client.query_sync(query, timeout=60)[1:] == [[3000]])
    assert len(client.query_sync("SELECT * FROM visits;", timeout=60)) == 1 + len(rows)


def test_inserts_stop_at_a_row_that_does_not_fit(serve, data):
    server = serve()
    columns = "k INT KEY, `Odd` MAP<STRING, ARRAY<STRUCT<x INT>>>, b BYTES, t TIMESTAMP"
    server.run(f"CREATE STREAM s ({columns}) WITH (PATH='s.json');")

    def insert(*lines):
        command = ["curl", "-s", "--http2-prior-knowledge", "-H", "Accept: application/json"]
        command += ["--data-binary", "@-", f"{server.url}/inserts-stream"]
        text = "\n".join(map(json.dumps, lines))
        return json.loads(subprocess.check_output(command, input=text, text=True))

    good = {"k": 1, "`Odd`": {"a": [{"x": 2}, None]}, "b": "AAE=", "t": "1970-01-01T00:00:01.000"}
    bad_rows = [{"k": 2**31}, {"k": 1.5}, {"b": "AAE="}, {"k": 1, "`Odd`": []}, [1]]
    for bad in bad_rows:
        first, second = insert({"target": "s"}, good, bad, good)
        assert first == {"status": "ok", "seq": 0}
        assert (second["status"], second["seq"], second["error_code"]) == ("error", 1, 40000)
    assert insert({"target": "none"}, good)[0]["error_code"] == 40001
    written = [json.loads(line) for line in (data / "s.json").read_text().splitlines()]
    row = {"K": 1, "Odd": {"a": [{"X": 2}, None]}, "B": "AAE=", "T": 1000}
    assert written == [row] * len(bad_rows)


def test_what_was_acknowledged_survives_a_kill(server, serve):
    visit(server, 2)
    server.live.stop(signal.SIGKILL)
    server = serve()
    assert "table/`TOTALS`/create" in server.ask("/status").json["commandStatuses"]
    visit(server, 3)
    eventually(lambda: server.pull(BY_KEY) == [["Bath", 5]])


def samples(client):
    families = text_string_to_metric_families(client.ask("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def test_the_overview_and_the_metrics_follow_a_query(server, data):
    (data / "visits.json").write_text('{"town":"Ely","n":1,"at":7000}\n{"n":"<b>"}\n')
    eventually(lambda: samples(server)["weir_query_rows_in_total", "CTAS_TOTALS_0"] == 2)
    found = samples(server)
    assert found["weir_query_bad_records_total", "CTAS_TOTALS_0"] == 1
    assert found["weir_query_state", "CTAS_TOTALS_0", "running"] == 1
    assert found["weir_query_watermark_seconds", "CTAS_TOTALS_0"] == 7
    assert found["weir_http_requests_total",] > 1
    overview = server.ask("/overview").json
    assert [source["name"] for source in overview["sources"]] == ["VISITS", "TOTALS"]
    [query] = overview["queries"]
    assert (query["sources"], query["sink"], query["lag"]) == (["VISITS"], "TOTALS", 0)
    assert "line 2" in query["badRecords"][0]["reason"]
    assert server.ask("/healthcheck").json["isHealthy"]


def test_a_failed_query_makes_the_server_unhealthy(serve, data):
    server = serve()
    (data / "visits.json").write_text("not JSON\n")
    server.run(SETUP, streamsProperties={"ksql.fail.on.deserialization.error": True})
    [problem] = eventually(
        lambda: server.ask("/healthcheck").json["details"]["queries"]["problems"]
    )
    assert (problem["state"], "line 1" in problem["reason"]) == ("failed", True)
    assert samples(server)["weir_query_stuck", "CTAS_TOTALS_0"] == 1
    server.run("TERMINATE ALL;")
    assert server.ask("/healthcheck").json["isHealthy"]


@pytest.mark.parametrize("verb", ["run", "--from"])
def test_metrics_beside_other_commands(weir, jsonl, tmp_path, verb):
    path, client = jsonl("numbers", [{"n": 1}, {"n": 2}]), Client(free_port())
    (tmp_path / "a.sql").write_text(f"""CREATE STREAM s (n INT) WITH (PATH='{path}');
        CREATE STREAM t WITH (PATH='{tmp_path}/t.json') AS SELECT * FROM s;""")
    words = [tmp_path / "a.sql"] if verb == "run" else [path, "--follow", "SELECT n FROM numbers"]
    live = weir.start(verb, *words, "--metrics", client.port)
    eventually(client.is_listening)
    name = ("weir_query_rows_out_total", "CSAS_T_0" if verb == "run" else "query")
    eventually(lambda: samples(client).get(name) == 2)
    assert client.ask("/healthcheck").json["isHealthy"]
    assert client.attempt("SHOW STREAMS;").status == 404
    assert live.stop().status == 0
