"""Who may ask the server what, and which files a statement may reach."""

import base64
import hashlib
import json

import pytest
from certificates import issue
from serving import Served, eventually, free_port, login, user_line

CREATE = "CREATE STREAM s (n INT) WITH (PATH='{}');"
ADA, BEN = login("ada", "pass:word"), login("ben", "other")


@pytest.fixture
def users(data):
    lines = user_line("ada", "full", "pass:word") + user_line("ben", "read-only", "other")
    (data / "users").write_text("# Two.\n\n" + lines)
    return data / "users"


@pytest.mark.parametrize("option", ["--listen", "--metrics"])
def test_any_address_but_loopback_needs_a_decision(weir, option):
    words = {"--listen": free_port(), option: f"0.0.0.0:{free_port()}"}
    result = weir("serve", *(word for pair in words.items() for word in pair))
    assert (result.status, "--no-auth" in result.error["hint"]) == (2, True)


def test_a_user_needs_the_right_password_every_time(serve, users):
    server = serve("--users", users)
    strangers = [{}, login("ada", "other"), login("ada", ""), login("eve", "pass:word")]
    for _ in range(2):
        for headers in [*strangers, {"Authorization": "Basic !"}, {"Authorization": "Bearer x"}]:
            for path in ["/info", "/metrics", "/overview", "/none"]:
                answer = server.ask(path, headers=headers)
                assert (answer.code, answer.headers["www-authenticate"][:5]) == (40100, "Basic")
        assert server.ask("/info", headers=ADA).status == 200
    assert server.ask("/healthcheck").json["isHealthy"]


def test_a_reader_changes_nothing(serve, users):
    server = serve("--users", users)
    server.run(CREATE.format("s.json") + "INSERT INTO s VALUES (1);", ADA)
    for sql in ["DROP STREAM s;", "INSERT INTO s VALUES (2);", "SHOW TYPES; TERMINATE ALL;"]:
        assert server.attempt(sql, BEN).code == 40300
    assert server.attempt("${verb} STREAM s;", BEN, sessionVariables={"verb": "DROP"}).status >= 400
    assert server.ask("/inserts-stream", "{}", BEN).code == 40300
    assert len(server.run("SET 'a'='b'; SHOW STREAMS; DESCRIBE s;", BEN)) == 2
    assert server.ask("/query-stream", {"sql": "SELECT * FROM s;"}, BEN).text.endswith("}\n[1]\n")
    for owner, closer, status in [(ADA, BEN, 400), (BEN, BEN, 200), (BEN, ADA, 200)]:
        with server.open("/query-stream", {"sql": "SELECT * FROM s EMIT CHANGES;"}, owner) as push:
            assert server.ask("/close-query", json.loads(push.readline()), closer).status == status


def test_weir_user_makes_a_salted_slow_hash(weir):
    line = weir("user", "ada", "--read-only", "--iterations", 2000, stdin="secret\n").stdout
    name, role, scheme, count, salt, hashed = line.rstrip("\n").split(":")
    assert (name, role, scheme, count) == ("ada", "read-only", "pbkdf2-sha256", "2000")
    expected = hashlib.pbkdf2_hmac("sha256", b"secret", base64.b64decode(salt), int(count))
    assert base64.b64decode(hashed) == expected
    assert [weir("user", "ada").status, weir("user", "a:b", stdin="x").status] == [2, 2]


def test_a_faulty_file_of_users_is_refused_and_not_quoted(weir, users):
    users.write_text(users.read_text() + "cy:full:hunter2\n")
    result = weir("serve", "--users", users)
    assert (result.status, "line 5" in result.error["message"]) == (2, True)
    assert "hunter2" not in result.stderr


def test_a_page_from_elsewhere_can_run_nothing(serve):
    server = serve("--allow-origin", "https://board.example/")
    own = f"localhost:{server.port}"
    for headers, status in [
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://localhost:1", "Host": own}, 403),
        ({"Origin": "http://other.example", "Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": f"http://{own}", "Host": own, "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "[::1]:8088"}, 200),
        ({"Host": "board.example"}, 200),
    ]:
        answer = server.attempt("SHOW STREAMS;", headers)
        assert (answer.status, answer.headers["access-control-allow-origin"]) == (status, None)
    answer = server.attempt("SHOW STREAMS;", {"Origin": "https://board.example"})
    assert answer.headers["access-control-allow-origin"] == "https://board.example"


def test_a_path_stays_under_the_data_folder(serve, data, tmp_path, users):
    (tmp_path / "data-not").mkdir()
    (tmp_path / "outside.json").write_text('{"n":1}\n')
    (data / "file.json").symlink_to(tmp_path / "outside.json")
    (data / "folder").symlink_to(tmp_path)
    (data / "dangling.json").symlink_to(tmp_path / "new.json")
    (data / "kafka.conf").write_text("client.id=x\n")
    server = serve("--users", users, "--state-dir", data / "state", "-F", data / "kafka.conf")
    outside = [tmp_path / "outside.json", tmp_path / "data-not/a", "../outside.json", "file.json"]
    climbing = ["folder/new.json", "dangling.json", "new/../../new.json", "*/../../*.json"]
    server.run(CREATE.replace(" s ", " kept ").format(data / "new/kept.json"), ADA)
    for path in [*outside, *climbing, "users", "kafka.conf", "state/catalog"]:
        assert server.attempt(CREATE.format(path), ADA).code == 40300, path
        sink = f"CREATE STREAM t WITH (PATH='{path}') AS SELECT * FROM kept;"
        assert server.attempt(sink, ADA).code == 40300, path
    assert not (tmp_path / "new.json").exists()


def test_no_path_reaches_what_the_server_trusts_at_its_next_start(serve, data):
    (data / "start.sql").write_text("SHOW STREAMS;")
    for name in ["kafka", "registry", "issuer"]:
        (data / name).write_text(issue(name).chain_pem().decode())
    (data / "token").write_text("a.b")
    settings = [
        "security.protocol=SSL",
        f"ssl.ca.location={data}/kafka",
        f"schema.registry.ssl.ca.location={data}/registry",
        f"https.ca.location={data}/issuer",
        "bearer.auth.credentials.source=OAUTHBEARER",
        f"bearer.auth.issuer.endpoint.url=file:{data}/token",
    ]
    server = serve(data / "start.sql", *(word for each in settings for word in ("-X", each)))
    for path in ["start.sql", "kafka", "registry", "issuer", "token"]:
        assert server.attempt(CREATE.format(path)).code == 40300, path


def test_a_link_is_judged_when_it_is_followed_even_after_a_restart(serve, data, tmp_path):
    (tmp_path / "outside.json").write_text('{"n":4711}\n')
    server = serve()
    server.run(CREATE.format("s.json") + CREATE.replace(" s ", " many ").format("s*.json"))
    (data / "s.json").symlink_to(tmp_path / "outside.json")
    server.live.stop()
    server = serve()
    assert server.attempt("INSERT INTO s VALUES (1);").code == 40300
    for name in ["s", "many"]:
        text = server.ask("/query", {"ksql": f"SELECT * FROM {name};"}).text
        assert ("--data-dir" in text, "[4711]" in text) == (True, False)
    server.run("CREATE STREAM t WITH (PATH='t.json') AS SELECT * FROM many;")
    assert "--data-dir" in eventually(lambda: server.ask("/overview").json["queries"][0]["reason"])
    server.run("TERMINATE ALL;")
    assert (tmp_path / "outside.json").read_text() == '{"n":4711}\n'


def test_with_no_data_folder_only_the_file_of_statements_names_files(weir, jsonl, tmp_path):
    path = jsonl("numbers", [{"n": 1}])
    (tmp_path / "a.sql").write_text(CREATE.format(path))
    server = Served(weir, tmp_path / "a.sql")
    assert server.pull("SELECT * FROM s;") == [[1]]
    answer = server.attempt(CREATE.replace(" s ", " t ").format(path))
    assert (answer.code, "--data-dir" in answer.json["hint"]) == (40300, True)


def test_no_reply_or_record_holds_a_secret(serve, weir, tmp_path):
    registry = f"http://ada:hunter2@127.0.0.1:{free_port()}"
    server = serve("--schema-registry", registry)
    sql = CREATE.format("s.json") + "CREATE STREAM t WITH (PATH='t.json') AS SELECT * FROM s;"
    properties = {"sasl.jaas.config": "hunter2", "ksql.schema.registry.url": registry}
    sql += "SHOW PROPERTIES; SHOW QUERIES EXTENDED;"
    texts = [json.dumps(server.run(sql, streamsProperties=properties))]
    texts += [server.ask(path).text for path in ["/info", "/overview", "/metrics", "/healthcheck"]]
    texts.append((tmp_path / "state/catalog").read_text())
    (tmp_path / "a.sql").write_text("SET 'sasl.jaas.config'='hunter2'; SHOW PROPERTIES;")
    texts.append(weir("run", tmp_path / "a.sql").stdout)
    assert all("sasl.jaas.config" in text for text in [texts[0], *texts[-2:]])
    assert "hunter2" not in "".join(texts)
