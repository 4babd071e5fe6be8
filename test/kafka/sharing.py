"""Members of a group, each a writer.c, and what every release of Kafka must let them do."""

from collections.abc import Callable

from launcher import Kafka, wait_until
from writing import Writer, read_values

QUICK = "heartbeat.interval.ms=20"


def owners(member: Writer, command: str = "view") -> str:
    """A letter for each task."""
    return "".join(owner or "-" for owner, _ in member(command))


def check_handover(writer: Callable[..., Writer], kafka: Kafka, commits: bool = True) -> None:
    topic = kafka.create_topic(partitions=4)
    first, second = writer(kafka, QUICK), writer(kafka, QUICK)
    first("join", topic, topic, 4, "a")
    wait_until(lambda: owners(first) == "aaaa", "the first assignment")
    if commits:
        first("enlist", topic)
        first.send(topic, [b"across a rebalance"])
    second("join", topic, topic, 4, "b")
    wait_until(lambda: owners(second) == "aaaa", "the second member's assignment")
    wait_until(lambda: [grant for _, grant in first("view")] == [1, 2, 0, 0], "two grants' end")
    if commits:
        first("mark", 3, 17)
        assert second("offsets", topic, topic, 4) == [-1, -1, -1, 17]
        assert read_values(kafka, topic, 1) == [b"across a rebalance"]
    assert second("view") == [["a", 0]] * 4

    wait_until(lambda: owners(first, "release") == owners(second) == "aabb", "the handover")
    assert first("view") == [["a", 1], ["a", 2], ["b", 0], ["b", 0]]
    described = kafka.admin.describe_consumer_groups([topic])[topic].result()
    shares = [[each.partition for each in m.assignment.topic_partitions] for m in described.members]
    assert sorted(shares) == [[0, 1], [2, 3]]

    first("leave")
    wait_until(lambda: owners(second) == "bbbb", "the takeover")
    assert [grant for _, grant in second("view")] == [3, 4, 1, 2]
    second("leave", topic)
    assert topic not in [
        group.group_id for group in kafka.admin.list_consumer_groups().result().valid
    ]
