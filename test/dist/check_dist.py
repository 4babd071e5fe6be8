"""Each way of getting weir does the main job, away from the checkout."""

import json
import os
import shutil
import subprocess
import urllib.request

import pytest
from launcher import Kafka
from program import PATIENCE_S, ROOT
from serving import Served

DIST = ROOT / "build/dist"
MACHINE = os.uname().machine
STATIC = DIST / f"weir-linux-{MACHINE}"
DEB = "weir_{}.deb".format({"x86_64": "amd64", "aarch64": "arm64"}[MACHINE])
QUERY = """SELECT merchant, TUMBLE(event_time, INTERVAL 1 MINUTE) AS w, count(*) AS n,
           sum(amount) AS total FROM payments GROUP BY merchant, w"""
PAYMENTS = [("acme", "10:00:01", 10.5), ("acme", "10:00:59", 2.0), ("acme", "10:01:00", 7.0)]
ANSWER = [
    {"merchant": "acme", "w": "2026-07-18 10:00:00", "n": 2, "total": 12.5},
    {"merchant": "acme", "w": "2026-07-18 10:01:00", "n": 1, "total": 7.0},
]


def run(*command, **options):
    own = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    return subprocess.check_output(command, text=True, env=own | options.pop("env", {}), **options)


@pytest.fixture(scope="module")
def main_job(tmp_path_factory):
    with Kafka(tmp_path_factory.mktemp("kafka")) as kafka:
        kafka.create_topic("payments", 2)
        rows = [
            {"merchant": m, "event_time": f"2026-07-18 {t}", "amount": a} for m, t, a in PAYMENTS
        ]
        kafka.produce("payments", map(json.dumps, rows), {"compression.type": "zstd"})

        def do(*program, host="127.0.0.1"):
            source = kafka.uri("payments").replace("127.0.0.1", host)
            lines = run(*program, "--from", source, QUERY, cwd="/", timeout=PATIENCE_S).splitlines()
            return [json.loads(line) for line in lines]

        yield do


def confined_to(root):
    return ["unshare", "--map-root-user"] * (os.geteuid() != 0) + ["chroot", root, "/weir"]


def test_the_checksums_cover_every_file():
    verified = run("sha256sum", "--check", "SHA256SUMS", cwd=DIST).replace(": OK", "").split()
    assert {*verified, "SHA256SUMS"} == {path.name for path in DIST.iterdir()}


@pytest.mark.parametrize("architecture", ["x86_64", "aarch64", "armhf"])
def test_a_program_is_static_and_at_most_2_mb(architecture):
    program = DIST / f"weir-linux-{architecture}"
    assert program.stat().st_size <= 2_000_000
    headers = run("readelf", "--program-headers", "--dynamic", program)
    assert "LOAD" in headers and "INTERP" not in headers and "NEEDED" not in headers


def test_the_static_program_reads_a_broker_by_name_in_an_empty_root(main_job, tmp_path):
    shutil.copy(STATIC, tmp_path / "weir")
    confined = confined_to(tmp_path)
    assert main_job(*confined, host="localhost") == ANSWER
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/hosts").write_text("127.0.0.1 broker.test\n")
    assert main_job(*confined, host="broker.test") == ANSWER


def test_the_first_16_addresses_of_a_name_are_tried(main_job, tmp_path):
    shutil.copy(STATIC, tmp_path / "weir")
    (tmp_path / "etc").mkdir()

    def read_at(place):
        deaf = "".join(f"127.0.0.{2 + at} broker.test\n" for at in range(place - 1))
        (tmp_path / "etc/hosts").write_text(deaf + "127.0.0.1 broker.test\n")
        return main_job(*confined_to(tmp_path), "--broker-timeout", "2s", host="broker.test")

    assert read_at(16) == ANSWER
    with pytest.raises(subprocess.CalledProcessError, match="exit status 1"):
        read_at(17)


def test_the_deb_installs(main_job, tmp_path):
    (tmp_path / "var/lib/dpkg").mkdir(parents=True)
    dpkg = ["dpkg", f"--root={tmp_path}", f"--log={tmp_path}/log", "--force-not-root"]
    run(*dpkg, "--install", DIST / DEB)
    assert run(*dpkg, "--verify", "weir") == ""
    assert (tmp_path / "usr/share/man/man1/weir.1.gz").exists()
    assert main_job(tmp_path / "usr/bin/weir") == ANSWER


def test_a_clone_installs(main_job, tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    run("make", "-s", "install", "CFLAGS=-O0", f"PREFIX={tmp_path}/usr", cwd=tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    assert main_job(tmp_path / "usr/bin/weir") == ANSWER


def test_the_one_c_file_builds_alone(main_job, tmp_path):
    shutil.copy(DIST / "weir.c", tmp_path)
    run("cc", "-O2", "weir.c", "-pthread", "-lm", cwd=tmp_path)
    assert main_job(tmp_path / "a.out") == ANSWER


def test_the_static_program_passes_the_sql_cases(tmp_path):
    """No other build goes through its compiler's options."""
    cases = ROOT.glob("test/sql/*.test")
    run(ROOT / "build/sanitize/sql-cases", STATIC, tmp_path, *cases, cwd=ROOT)


def test_the_static_program_has_the_console(weir):
    weir.program = str(STATIC)
    url = Served(weir).url
    files = [path for path in (ROOT / "cmd/ui").iterdir() if path.suffix in (".js", ".css", ".svg")]
    assert files
    for path in files:
        with urllib.request.urlopen(f"{url}/ui/{path.name}") as reply:
            assert reply.read() == path.read_bytes()


def test_the_same_sources_give_the_same_bytes(tmp_path):
    """In another folder, at another time, and with none of the compiler's cache."""
    for name in run("git", "ls-files", cwd=ROOT).splitlines():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, tmp_path / name)
    names = {"ZIG_GLOBAL_CACHE_DIR": str(tmp_path / "cache")}
    made = [f"build/dist/{name}" for name in ("weir.c", STATIC.name, DEB)]
    run("make", "-s", *made, cwd=tmp_path, env=names, umask=0o077)
    assert [
        name for name in made if (tmp_path / name).read_bytes() != (ROOT / name).read_bytes()
    ] == []
