"""A query that cannot move shows as stuck, with the reason, until it moves again."""

import threading

import pytest
from batches import batch, record
from fake import Log
from serving import Client, eventually, free_port


@pytest.mark.parametrize(("moment", "rest"), [("at the start", ""), ("later", ""), ("later", "*")])
def test_a_query_whose_broker_is_away_is_stuck(weir, fake, moment, rest):
    broker = fake(Log([batch(0, [record(0, b'{"n":1}')])]))
    client, is_up = Client(free_port()), threading.Event()
    broker.tamper = lambda request, frame: frame if is_up.is_set() else None
    watch = ["--metrics", client.port, "--stuck-after", "200ms", "--broker-timeout", "1m"]
    watch += ["-X", "fetch.wait.max.ms=20", "-X", "reconnect.backoff.max.ms=100"]
    live = weir.start("--from", broker.uri + rest, "--follow", *watch, "SELECT n FROM t")
    eventually(client.is_listening)
    if moment == "later":
        is_up.set()
        live.row()
        is_up.clear()

    def reasons():
        problems = client.ask("/healthcheck").json["details"]["queries"]["problems"]
        return "".join(f"{problem['state']}: {problem['reason']}" for problem in problems)

    reason = "stuck: its source cannot be read" if moment == "later" else "stuck: it has taken no"
    eventually(lambda: reasons().startswith(reason))
    is_up.set()
    eventually(lambda: client.ask("/healthcheck").json["isHealthy"])
    assert live.stop().status == 0
