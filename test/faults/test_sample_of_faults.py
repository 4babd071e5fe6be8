"""A sample of what `make faults` tries. WEIR_TEST_SEED picks another."""

import os
import random

import jobs
from trials import hold, plan


def test_a_failed_allocation_or_file_operation_is_reported_and_damages_nothing():
    trials = list(plan(jobs.with_files()))
    chance = random.Random(os.environ.get("WEIR_TEST_SEED", "1"))
    for kind in ("memory", "file"):
        outcomes = hold(chance.sample([each for each in trials if each[1].kind == kind], 60))
        assert outcomes["failed"] == 0
        assert outcomes["reported"] > 20


def test_a_server_blames_neither_its_options_nor_its_clients_for_them():
    trials = list(plan(jobs.servers()))
    secured = [each for each in trials if each[0].job.name == "server, secured"]
    of_files = [each for each in secured if each[1].kind == "file"]
    of_memory = [each for each in secured if each[1].kind == "memory"]
    chance = random.Random(os.environ.get("WEIR_TEST_SEED", "1"))
    outcomes = hold(chance.sample(trials, 15) + of_files + of_memory[-15:])
    assert outcomes["failed"] == 0
    assert outcomes["reported"] > 10
