"""Persistent queries that several nodes share, beside one process on the same topics."""

from committed import read_topic
from confluent_kafka.admin import ConfigResource
from launcher import wait_until
from shared_nodes import CORE, PARTITIONS, QUERIES, Nodes


def count_live_keys(kafka, topic):
    """Those that compaction would leave."""
    last = {(each.partition(), each.key()): each.value() for each in read_topic(kafka, topic)}
    return sum(value is not None for value in last.values())


def test_nodes_that_join_leave_die_and_pause_lose_and_repeat_nothing(broker, tmp_path):
    with Nodes(broker, tmp_path, CORE) as nodes:
        nodes.load.write(2000)
        nodes.load.thread.start()
        nodes.start(0)
        nodes.start(1)
        nodes.settle()
        nodes.pause(1)
        nodes.start(2)
        nodes.settle()
        assert "has gone to another node" in nodes.log(1)
        nodes.kill(0)
        nodes.settle()
        nodes.stop(2)
        expected = nodes.catch_up()

        assert set(nodes.topics("SHOPS")) == {"changelog-0"}
        assert set(nodes.topics("WINDOWS")) == {"changelog-0", "changelog-1", "repartition-1"}
        changelog = nodes.topics("WINDOWS")["changelog-0"].topic
        (config,) = broker.admin.describe_configs([ConfigResource("topic", changelog)]).values()
        assert config.result()["cleanup.policy"].value == "compact"
        assert len(expected["WINDOWS"]) > 1500
        wait_until(lambda: count_live_keys(broker, changelog) < 400, "closed windows to go")
        nodes.check(expected)


def test_every_kind_of_plan_gives_what_one_process_does(broker, tmp_path):
    with Nodes(broker, tmp_path, [name for name in QUERIES if name not in CORE]) as nodes:
        nodes.load.write(1500)
        nodes.start(0)
        nodes.settle()
        nodes.load.write(500)
        nodes.check(nodes.catch_up())
        assert set(nodes.topics("HOLDERS")) == {"changelog-0"}
        assert len(nodes.topics("FRIENDS")["changelog-0"].partitions) == 1


def test_queries_move_in_with_their_state_and_outlive_a_damaged_copy(broker, tmp_path):
    with Nodes(broker, tmp_path, ["SHOPS", "WINDOWS", "PAID", "LISTS", "CREDIT", "LARGE"]) as nodes:
        nodes.load.write(1500)
        nodes.run_alone("shared", "node0")
        nodes.load.write(300)
        nodes.start(0)
        nodes.settle()
        copies = tmp_path / "node0" / "queries" / "CTAS_SHOPS_0"
        wait_until(lambda: list(copies.glob("task-0-0/manifest")), "a task's copy")
        nodes.stop(0)
        (copies / "task-0-0" / "manifest").write_text("damaged")
        nodes.load.write(300)
        nodes.start(0)
        nodes.settle()
        nodes.check(nodes.catch_up())
        for name in nodes.names:
            count = len(nodes.topics(name)["changelog-0"].partitions)
            assert count == (1 if name == "CREDIT" else PARTITIONS), name
        assert nodes.log(0).count("its state cannot be divided") == 1
        assert nodes.log(0).count("restored from its changelog instead") == 1
