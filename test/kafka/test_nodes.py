"""A cluster's nodes as one service: one catalog, and pull queries answered by any of them."""

import json
import shutil
import signal
import ssl
import subprocess
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from browser import Browser
from confluent_kafka.admin import NewPartitions
from serving import Served, eventually, free_port, login, user_line
from writing import read, read_values

QUICK = ["--commit-interval", "100ms", "-X", "heartbeat.interval.ms=50"]
MORTAL = ["-X", "session.timeout.ms=2000"]
KEYS = [f"k{n:02}" for n in range(24)]


class Cluster:
    def __init__(self, weir, broker, folder):
        self.weir, self.broker, self.folder = weir, broker, folder
        self.name = f"c{uuid.uuid4().hex[:10]}"
        self.catalog = f"_weir-{self.name}-catalog"

    def options(self, node):
        state = self.folder / node
        return ["--broker", self.broker.address, "--cluster", self.name, "--state-dir", state]

    def serve(self, node, *more):
        return Served(self.weir, *self.options(node), *QUICK, *more)

    def serve_all(self, nodes, *more):
        with ThreadPoolExecutor() as pool:
            return list(pool.map(lambda node: self.serve(node, *more), nodes))

    def stream(self, name):
        return f"""CREATE STREAM {name} (k STRING KEY, g STRING, n INT)
            WITH (KAFKA_TOPIC='{self.name}-{name}', PARTITIONS=4, KEY_FORMAT='KAFKA',
                  VALUE_FORMAT='JSON');"""

    def table(self, name, key, window=""):
        return f"""SET 'auto.offset.reset'='earliest';
            CREATE TABLE {name} WITH (KAFKA_TOPIC='{self.name}-{name}')
            AS SELECT {key}, SUM(n) AS total FROM s {window} GROUP BY {key};"""

    def fill(self):
        rows = [
            {"key": k, "value": json.dumps({"g": f"g-{k}", "n": n})} for n, k in enumerate(KEYS)
        ]
        self.broker.produce(f"{self.name}-s", rows, {"partitioner": "murmur2"})

    def remnants(self):
        topics = self.broker.topics()
        groups = [each.group_id for each in self.broker.admin.list_consumer_groups().result().valid]
        return sorted(name for name in [*topics, *groups] if name.startswith(f"_weir-{self.name}"))


@pytest.fixture
def cluster(weir, broker, tmp_path):
    return Cluster(weir, broker, tmp_path)


def is_shared(overview, count):
    queries = overview["queries"]
    return queries and all(q.get("isSettled") and len(q["shares"]) == count for q in queries)


def await_sharing(nodes):
    eventually(lambda: all(is_shared(node.ask("/overview").json, len(nodes)) for node in nodes))


def metric(node, name):
    lines = node.ask("/metrics").text.splitlines()
    return sum(int(line.split()[-1]) for line in lines if line.startswith(name))


def names(node):
    return [source["name"] for source in node.ask("/overview").json["sources"]]


def test_nodes_that_start_from_one_file_carry_it_out_once(cluster):
    script = cluster.folder / "all.sql"
    rows = "".join(f"INSERT INTO s (k, n) VALUES ('k', {n % 5});" for n in range(10))
    script.write_text(f"""{cluster.stream("s")} {cluster.stream("gone")} {rows}
        DROP STREAM gone DELETE TOPIC; {cluster.stream("copy")}
        INSERT INTO copy SELECT * FROM s;""")
    nodes = cluster.serve_all("abc", script)
    for node in nodes:
        assert names(node) == ["S", "COPY"]
        assert len(node.run("SHOW QUERIES;")[0]["queries"]) == 1
    written = [json.loads(v)["N"] for v in read_values(cluster.broker, f"{cluster.name}-s", 10)]
    assert written == [0, 1, 2, 3, 4] * 2

    def create(at):
        return nodes[at % 3].attempt(f"CREATE TYPE t{at // 2} AS INT;").json

    def create_stream(at):
        nodes[at % 3].run(cluster.stream(f"x{at}"))
        assert nodes[(at + 1) % 3].run(f"DESCRIBE x{at};")

    with ThreadPoolExecutor(6) as pool:
        assert sum(isinstance(answer, list) for answer in pool.map(create, range(12))) == 6
        list(pool.map(create_stream, range(6)))
    eventually(lambda: names(nodes[0]) == names(nodes[1]) == names(nodes[2]))
    before = names(nodes[0])
    assert len(before) == 8

    for node in nodes:
        node.live.stop(signal.SIGKILL)
    size = len(read(cluster.broker, cluster.catalog, 1))
    assert names(cluster.serve("fresh", script)) == before
    assert len(read(cluster.broker, cluster.catalog, 1)) == size


def test_a_row_that_a_dead_node_recorded_is_written_once(cluster):
    nodes = cluster.serve_all("ab", *MORTAL)
    nodes[0].run(cluster.stream("s"))

    def record(key, n):
        entry = {"statement": f"INSERT INTO s (k, n) VALUES ('k', {n});", "time": 1, "script": True}
        return {"key": key, "value": json.dumps(entry)}

    stray = {"value": "not weir's"}
    cluster.broker.produce(cluster.catalog, [record("3 1", 1), stray, record("3 2", 2)])
    assert "is ignored" in nodes[1].live.event("warning")["message"]
    nodes[1].run("CREATE TYPE after AS INT;")
    assert read_values(cluster.broker, f"{cluster.name}-s", 1) == [b'{"G":null,"N":1}']

    future = {"key": "6 1", "value": json.dumps({"statement": "LEVITATE;", "time": 1})}
    cluster.broker.produce(cluster.catalog, [future])
    assert "record 6" in nodes[0].attempt("CREATE TYPE never AS INT;").json["message"]
    assert not nodes[0].ask("/healthcheck").json["details"]["commandRunner"]["isHealthy"]


def test_any_node_answers_for_the_whole_table(cluster):
    nodes = [cluster.serve("a", *MORTAL), *cluster.serve_all("bc")]
    nodes[0].run(cluster.stream("s") + cluster.table("by_key", "k") + cluster.table("by_g", "g"))
    nodes[1].run(cluster.table("daily", "g", "WINDOW TUMBLING (SIZE 1000 DAYS)"))
    cluster.fill()
    await_sharing(nodes)
    by_g = [[f"g-{k}", n] for n, k in enumerate(KEYS)]
    eventually(lambda: sorted(nodes[2].pull("SELECT * FROM by_g;")) == by_g)
    eventually(lambda: sorted(nodes[1].pull("SELECT g, total FROM daily;")) == by_g)
    eventually(lambda: len(nodes[0].pull("SELECT * FROM by_key;")) == len(KEYS))

    def relayed():
        return sum(metric(node, "weir_relayed_pull_queries_total") for node in nodes)

    before = relayed()
    for node in nodes:
        for g, n in by_g:
            assert node.pull(f"SELECT total FROM by_g WHERE g = '{g}';") == [[n]]
            assert node.pull(f"SELECT total FROM daily WHERE g = '{g}';") == [[n]]
    assert relayed() - before == 2 * 2 * len(KEYS)  # Only a key's owner is asked, and by others.
    for node in nodes:
        assert node.pull("SELECT total FROM by_key WHERE k = 'k07';") == [[7]]
        some = node.pull("SELECT total FROM by_g WHERE g IN ('g-k01', 'g-k02', 'g-k09', 'no');")
        assert sorted(some) == [[1], [2], [9]]
        assert sorted(node.pull("SELECT * FROM by_g WHERE g >= 'g-k20';")) == by_g[20:]
        assert len(node.pull("SELECT * FROM by_g LIMIT 20;")) == 20
    varied = {"sql": "SELECT total FROM by_g WHERE total = ${n};", "sessionVariables": {"n": "5"}}
    assert all(node.ask("/query-stream", varied).text.endswith("\n[5]\n") for node in nodes)

    shares = [s for s in nodes[0].run("SHOW QUERIES;")[0]["shares"] if "BY_G" in s["id"]]
    assert [share["node"] for share in shares] == sorted(node.url for node in nodes)
    for stage in range(2):
        assert sorted(p for share in shares for p in share["stages"][stage]) == [0, 1, 2, 3]
    shown = cluster.weir("shell", nodes[1].url, "--output", "json", "-e", "SHOW QUERIES;").rows
    assert {name: shares[0][name] for name in ("id", "node", "partitions")} in shown
    assert metric(nodes[1], "weir_query_tasks") == 4 + 8 + 8
    assert metric(nodes[1], "weir_cluster_nodes") == 3
    hosts = nodes[2].ask("/clusterStatus").json["clusterStatus"]
    assert set(hosts) == {f"127.0.0.1:{node.port}" for node in nodes}

    foreign = next(share for share in shares if share["node"] != nodes[0].url)["stages"][0]
    before = relayed()
    for tasks, status in [(foreign, 500), ([4], 500), ([], 400), ([-1], 400), (None, 400)]:
        request = {"cluster": cluster.name, "sql": "SELECT * FROM by_g;", "tasks": tasks}
        assert nodes[0].ask("/cluster/rows", request).status == status
    astray = {**request, "cluster": "another", "tasks": foreign}
    assert "no node of" in nodes[0].ask("/cluster/rows", astray).json["message"]
    assert relayed() == before

    nodes[0].live.process.send_signal(signal.SIGSTOP)
    assert sorted(nodes[1].pull("SELECT * FROM by_g;")) == by_g
    cluster.fill()
    doubled = [[g, 2 * n] for g, n in by_g]
    eventually(lambda: sorted(nodes[2].pull("SELECT * FROM by_g;")) == doubled)
    nodes[0].live.process.send_signal(signal.SIGCONT)
    assert sorted(nodes[0].pull("SELECT * FROM by_g;")) == doubled

    nodes[1].run(f"PAUSE {shares[0]['id']};")
    assert nodes[2].run(f"EXPLAIN {shares[0]['id']};")[0]["queryDescription"]["state"] == "PAUSED"
    assert "paused" in nodes[2].ask("/query-stream", {"sql": "SELECT * FROM by_g;"}).json["message"]
    assert any("repartition" in name for name in cluster.remnants())
    nodes[2].run(cluster.table("brief", "g") + "DROP TABLE brief; DROP TABLE by_g; TERMINATE ALL;")
    eventually(lambda: cluster.remnants() == [f"_weir-{cluster.name}", cluster.catalog])
    eventually(lambda: not list(cluster.folder.glob("*/queries/*")))
    assert [node.live.stop().status for node in nodes] == [0, 0, 0]


def test_the_console_lists_each_node_and_a_replaced_query_keeps_its_rows(cluster):
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not installed")
    nodes = cluster.serve_all("ab")
    nodes[0].run(cluster.stream("s") + cluster.table("t", "k"))
    cluster.fill()
    await_sharing(nodes)
    eventually(lambda: len(nodes[0].pull("SELECT * FROM t;")) == len(KEYS))
    nodes[1].run(cluster.table("t", "k", "WHERE n < 2").replace("CREATE", "CREATE OR REPLACE"))
    with closing(Browser(cluster.folder / "chromium")) as browser:
        browser.open(f"{nodes[0].url}/ui")
        browser.until(".shares li", f"{nodes[0].url} (this node) ")
        browser.until(".shares li", f"{nodes[1].url} ")
        assert browser.complaints == []
    cluster.fill()
    totals = sorted([[0], [2], *([n] for n in range(2, len(KEYS)))])
    eventually(lambda: sorted(nodes[0].pull("SELECT total FROM t;")) == totals)


def test_added_partitions_and_dead_letters(cluster, broker):
    letters, source = broker.create_topic(), f"{cluster.name}-s"
    nodes = cluster.serve_all(
        "ab", "--dead-letter", broker.uri(letters), "-X", "metadata.max.age.ms=200"
    )
    nodes[0].run(cluster.stream("s") + cluster.table("by_key", "k") + cluster.table("by_g", "g"))
    nodes[1].run(f"""SET 'auto.offset.reset'='earliest'; {cluster.stream("copy")}
        INSERT INTO copy SELECT * FROM s;""")
    await_sharing(nodes)

    def write(partitions):
        good = json.dumps({"g": "g", "n": 1})
        rows = [
            {"key": f"k{p}", "value": v, "partition": p} for p in partitions for v in (good, "{")
        ]
        broker.produce(source, rows)

    write(range(4))
    eventually(lambda: nodes[0].pull("SELECT * FROM by_g;") == [["g", 4]])
    assert len(read(broker, letters, 3 * 4)) == 3 * 4
    broker.admin.create_partitions([NewPartitions(source, 6)])[source].result()
    broker.wait_for_topic(source, 6)
    write(range(4, 6))
    for node in nodes:
        eventually(lambda at=node: at.pull("SELECT * FROM by_g WHERE g = 'g';") == [["g", 6]])
    assert len(read(broker, f"{cluster.name}-copy", 6)) == 6
    failure = nodes[0].live.event("error")["message"]
    assert "BY_KEY" in failure and "partitions" in failure


@pytest.mark.parametrize("key", ["k", "g"], ids=["a key's state", "a repartitioned row"])
def test_what_nodes_hand_on_must_fit_in_a_message(cluster, key):
    """The results are small. A query that is refused loses nothing, and goes on with more room."""
    node = cluster.serve("a", "-X", "message.max.bytes=100000")
    node.run(f"""SET 'auto.offset.reset'='earliest'; {cluster.stream("s")}
        CREATE TABLE t WITH (KAFKA_TOPIC='{cluster.name}-t') AS
        SELECT {key}, LEN(MAX(LPAD('', n, 'x'))) AS size FROM s GROUP BY {key};""")

    def write(size):
        row = {"key": "one", "value": json.dumps({"g": "one", "n": size})}
        cluster.broker.produce(f"{cluster.name}-s", [row], {"partitioner": "murmur2"})

    write(99_800)
    eventually(lambda: node.pull("SELECT * FROM t;") == [["one", 99_800]])
    write(100_000)
    failure = node.live.event("error")
    assert "exceeds the limit of 100000" in failure["message"]
    assert {"k": "changelog", "g": "repartition"}[key] in failure["message"]
    node.live.stop()
    roomy = cluster.serve("a")
    eventually(lambda: roomy.pull("SELECT * FROM t;") == [["one", 100_000]])


def test_a_node_is_asked_over_tls_and_as_the_client(cluster):
    certificate, users, fewer = (cluster.folder / name for name in ("node.pem", "users", "fewer"))
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    key = cluster.folder / "key.pem"
    files = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*make.split(), *files], check=True, capture_output=True)
    fewer.write_text(user_line("ada", "read-only", "one"))
    users.write_text(fewer.read_text() + user_line("ben", "full", "two"))
    script = cluster.folder / "all.sql"
    script.write_text(cluster.stream("s") + cluster.table("t", "k"))
    secure = [script, "--tls-cert", certificate, "--tls-key", key]
    trusting = cluster.serve("a", *secure, "--users", users, "--cluster-ca", certificate)
    wary = cluster.serve("b", *secure, "--users", fewer)
    cluster.fill()

    def ask(node, user, path="/query-stream", body=b'{"sql": "SELECT * FROM t;"}'):
        request = urllib.request.Request(f"https://127.0.0.1:{node.port}{path}", body, user)
        context = ssl.create_default_context(cafile=certificate)
        try:
            with urllib.request.urlopen(request, context=context) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as refusal:
            with refusal:
                return refusal.status, refusal.read().decode()

    ada, ben = login("ada", "one"), login("ben", "two")
    for node in (trusting, wary):
        eventually(lambda at=node: is_shared(json.loads(ask(at, ada, "/overview", None)[1]), 2))
    eventually(lambda: ask(trusting, ada)[1].count("\n") == 1 + len(KEYS))
    assert ask(trusting, {}, "/cluster/rows")[0] == 401
    for node, user, reason in [(trusting, ben, "same --users"), (wary, ada, "certificate")]:
        status, text = ask(node, user)
        assert (status, reason in text) == (403, True), text


def test_a_state_folder_moves_in_once_and_then_belongs_to_its_cluster(cluster, weir, broker):
    script = cluster.folder / "all.sql"
    row = "INSERT INTO s (k, n) VALUES ('k', 5);"
    script.write_text(cluster.stream("s") + row + cluster.table("t", "k"))

    def alone(node):
        state = ["--state-dir", cluster.folder / node]
        return weir("run", script, "--broker", broker.address, *state, "--until-caught-up")

    assert alone("a").status == 0
    moved = cluster.serve("a", script)
    moved.run(row)
    eventually(lambda: moved.pull("SELECT * FROM t;") == [["k", 10]])
    runner = weir.start("run", script, *cluster.options("b"), *QUICK)
    eventually(lambda: is_shared(moved.ask("/overview").json, 2))
    assert "weir serve" in moved.ask("/query-stream", {"sql": "SELECT * FROM t;"}).json["hint"]
    assert runner.stop().status == 0
    eventually(lambda: is_shared(moved.ask("/overview").json, 1))
    assert moved.pull("SELECT * FROM t;") == [["k", 10]]
    refused = moved.attempt("CREATE STREAM f (n INT) WITH (PATH='f.jsonl', FORMAT='JSON');")
    assert refused.status in (400, 403)
    assert moved.live.stop().status == 0
    assert len(read(broker, f"{cluster.name}-s", 2)) == 2

    assert f"--cluster {cluster.name}" in alone("a").error["hint"]
    script.write_text("CREATE STREAM f (n INT) WITH (PATH='f.jsonl', FORMAT='JSON');")
    assert "cannot share" in weir("run", script, *cluster.options("b")).error["message"]
    script.write_text("CREATE TYPE own AS INT;")
    assert alone("c").status == 0
    assert "already has a catalog" in weir("run", script, *cluster.options("c")).error["message"]
    broker.delete_topic(cluster.catalog)
    assert "no longer in" in weir("run", script, *cluster.options("a")).error["message"]


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        ("--cluster c --state-dir STATE", "--broker"),
        ("--cluster c --broker NOBODY", "--state-dir"),
        ("--cluster c --broker NOBODY --state-dir STATE --until-caught-up", "leave out"),
        ("--cluster c --broker NOBODY --state-dir STATE --adopt q=g", "adopt without"),
        ("--cluster c --broker NOBODY --state-dir STATE --dead-letter STATE", "kafka://"),
        ("--cluster c --broker NOBODY --state-dir STATE --cluster-ca ca.pem", "--tls-cert"),
        ("--advertise NOBODY", "--cluster"),
        ("--cluster a/b", "letters"),
    ],
)
def test_options_that_do_not_make_a_node(weir, tmp_path, words, hint):
    words = words.replace("STATE", str(tmp_path)).replace("NOBODY", f"127.0.0.1:{free_port()}")
    result = weir("serve", "--listen", free_port(), *words.split())
    assert (result.status, hint in str(result.error)) == (2, True)
