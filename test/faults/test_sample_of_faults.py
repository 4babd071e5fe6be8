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
