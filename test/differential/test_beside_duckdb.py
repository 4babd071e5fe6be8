"""Generated queries give DuckDB's rows, for any workers and chunks, with watermarks or without."""

from collections import Counter

from differential.queries import FEATURES
from differential.trial import Trial, connect

SEEDS = range(150)


def test_generated_queries_agree(tmp_path):
    database, faults, with_rows, proven = connect(), [], 0, Counter()
    for seed in SEEDS:
        outcome = Trial(seed, tmp_path).run(database)
        if outcome.fault:
            faults.append(f"make differential SEEDS={seed}\n{outcome.fault}")
        if outcome.row_count > 0:
            with_rows += 1
            proven.update(outcome.features)
    assert not faults, "\n\n".join(faults)
    # Two failures agree, and so do two empty results, but they prove little.
    assert with_rows > 0.7 * len(SEEDS)
    assert set(proven) == FEATURES
