"""Membership of a consumer group, alone."""

import signal

import pytest
from launcher import wait_until
from sharing import QUICK, check_handover, owners
from writing import RefusedError, read_values


def test_only_released_tasks_move(writer, broker):
    check_handover(writer, broker)


def test_a_paused_member_commits_nothing_and_joins_again(writer, broker):
    topic = broker.create_topic(partitions=2)
    paused, other = writer(broker, QUICK, "session.timeout.ms=1500"), writer(broker, QUICK)
    paused("join", topic, topic, 2, "a")
    wait_until(lambda: owners(paused) == "aa", "the first assignment")
    paused("enlist", f"{topic}-a")
    paused.send(topic, [{"value": b"stale", "partition": 0}])
    paused("flush")
    paused.live.process.send_signal(signal.SIGSTOP)
    other("join", topic, topic, 2, "b")
    wait_until(lambda: owners(other) == "bb", "the takeover")
    paused.live.process.send_signal(signal.SIGCONT)
    with pytest.raises(RefusedError, match=r"FENCED.*dropped from the group"):
        paused("mark", 0, 1)
    with pytest.raises(RefusedError, match="FENCED"):
        paused("enlist", f"{topic}-a")

    other("enlist", f"{topic}-b")
    other.send(topic, [{"value": b"fresh", "partition": 0}])
    other("mark", 0, 2)
    assert read_values(broker, topic, 1) == [b"fresh"]
    wait_until(lambda: owners(other, "release") == owners(paused) == "ba", "its return")
    assert paused("view")[1] == ["a", 3]


def test_a_groups_name_has_a_limit(writer, broker):
    topic, member = broker.create_topic(), writer(broker)
    assert member("offsets", "g" * 1024, topic, 1) == [-1]
    with pytest.raises(RefusedError, match="USAGE.*1 to 1024 bytes"):
        member("offsets", "g" * 1025, topic, 1)


def test_a_refused_membership_says_why(writer, broker):
    member = writer(broker, "session.timeout.ms=500")
    member("join", "too-hasty", "t", 1, "a")
    with pytest.raises(RefusedError, match=r"USAGE.*group\.min\.session\.timeout\.ms"):
        wait_until(lambda: owners(member) == "a", "an answer")
