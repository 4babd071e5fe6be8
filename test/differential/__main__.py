"""Tries a range of seeds, such as 0-999 or 17, and keeps the files of each that fails."""

import shutil
import sys

from program import ROOT

from differential.trial import Trial, connect


def main(seeds: str) -> int:
    first, _, last = seeds.partition("-")
    database, passed, with_rows, failed = connect(), 0, 0, 0
    for seed in range(int(first), int(last or first) + 1):
        folder = ROOT / "build" / "differential" / str(seed)
        folder.mkdir(parents=True, exist_ok=True)
        outcome = Trial(seed, folder).run(database)
        if outcome.fault:
            failed += 1
            print(f"seed {seed}:", outcome.fault, end="\n\n", flush=True)
        else:
            passed += 1
            with_rows += bool(outcome.row_count)
            shutil.rmtree(folder)
    print(f"{passed} passed ({with_rows} with rows), {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
