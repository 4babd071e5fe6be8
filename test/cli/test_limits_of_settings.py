"""Limits of options and of the files that they name, and those of the server."""

import socket

from certificates import PEM, authority
from limiting import KIB, MIB, Limits, padded, reading
from serving import user_line

limit = Limits()


def setting(*words, **files):
    return [*words, "SELECT 1"], files


@limit("A file of Kafka settings", MIB, "1048576")
def kafka_settings(n):
    return ["-F", "k.conf", "SELECT 1"], {"k.conf": padded("#", n)}


@limit("`client.id`", 255, "255")
def client_id(n):
    return ["-X", "client.id=" + "c" * n, "SELECT 1"], {}


@limit("`client.id`", 2047, "2047")
def address_map(n):
    pairs = [f"{at}{'a' * 200}:1=localhost:{at}" for at in range(1, 10)]
    last = ":1=localhost:10"
    return setting(
        "-X", "broker.address.map=" + ",".join([*pairs, ""]).ljust(n - len(last), "z") + last
    )


@limit("A host's name", 255, "host")
def host_name(n):
    return setting("-X", f"broker.address.map={'a' * n}:1=localhost:1")


@limit("A file of Kafka settings", 16 * KIB, "16384")
def security_setting(n):
    login = ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=me"]
    return setting("-F", "k", k="\n".join([*login, "sasl.password=" + "p" * n]))


@limit("An OAuth token", 64 * KIB, "65536")
def token_size(n):
    login = ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=OAUTHBEARER"]
    text = "\n".join([*login, "sasl.oauthbearer.token.endpoint.url=file:token"])
    return setting("-F", "k", k=text, token="t" * n)


@limit("A PEM file", 16 * MIB, "16777216")
def pem_size(n):
    text = authority("Root").certificate.public_bytes(PEM).decode()
    return setting("-X", "security.protocol=SSL", "-X", "ssl.ca.location=ca", ca=padded(text, n))


@limit("A file of users", MIB, "1048576")
def users_size(n):
    return setting("--users", "u", u=padded(user_line("ada", "full", "p") + "#", n))


@limit("A file of users", 100_000_000, "hash is malformed")
def most_iterations(n):
    return setting("--users", "u", u=user_line("ada", "full", "p").replace(":1000:", f":{n}:"))


@limit("A file of users", 1000, "hash is malformed", step=-1)
def least_iterations(n):
    return setting("--users", "u", u=user_line("ada", "full", "p").replace(":1000:", f":{n}:"))


@limit("`--workers`", 256, "256")
def workers(n):
    return ["--workers", str(n), "--help"], {}


@limit("`--workers`", 64 * MIB, "67108864")
def chunk_size(n):
    return reading("t.json", '{"a":1}\n', "--chunk-bytes", str(n))


@limit("The name of a topic", 200, "200")
def job_name(n):
    return ["--job", "j" * n, "--help"], {}


@limit("A cluster's name", 64, "64")
def cluster_name(n):
    return ["--cluster", "c" * n, "--help"], {}


def test_the_name_of_a_topic(weir):
    """The sink is checked before the source is opened."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        cluster = f"kafka://127.0.0.1:{unused.getsockname()[1]}/"
        for size, said in ((249, "absent.json"), (250, "at most 249")):
            result = weir("--from", "absent.json", "--to", cluster + "t" * size, "FROM t")
            assert said in result.error["message"]


def test_a_time_zones_file_and_its_folders(weir, tmp_path):
    """Past either limit, there is no such zone."""
    utc = b"TZif" + bytes(32) + (1).to_bytes(4) + (4).to_bytes(4) + bytes(6) + b"UTC\0"
    for name, size, is_found in (
        ("a/b/c/Deep", 0, True),
        ("a/b/c/d/Deeper", 0, False),
        ("Large", MIB, True),
        ("Larger", MIB + 1, False),
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(utc.ljust(size))
        sql = f"SELECT timezone('{name}', TIMESTAMP '2026-01-01')"
        result = weir(sql, env={"TZDIR": str(tmp_path)})
        assert result.status == 0 if is_found else "no time zone" in result.error["message"]


def test_a_password(weir):
    words = ("user", "ada", "--iterations", 1000)
    assert weir(*words, stdin="p" * 1023 + "\n").status == 0
    assert "1024 bytes" in weir(*words, stdin="p" * 1024 + "\n").stderr


def test_the_head_the_body_and_the_variables_of_a_request(serve):
    server = serve()

    def status(request):
        with server.connect() as connection, connection.makefile("rb") as stream:
            connection.sendall(request.encode())
            return int(stream.readline().split()[1])

    info = "GET /info HTTP/1.1\r\nHost: localhost\r\nX: y"
    assert [status(padded(info, 32 * KIB + more, "\r\n\r\n")) for more in (0, 1)] == [200, 431]
    post = "POST /ksql HTTP/1.1\r\nHost: localhost\r\nContent-Length: {}\r\n\r\n"
    assert status(post.format(8 * MIB) + padded('{"ksql":"SHOW STREAMS;"}', 8 * MIB)) == 200
    assert status(post.format(8 * MIB + 1)) == 413
    for count, expected in ((1000, 200), (1001, 400)):
        variables = {f"v{at}": "x" for at in range(count)}
        assert server.attempt("SHOW STREAMS;", sessionVariables=variables).status == expected


test_a_limit_is_where_the_manual_says = limit.test()
