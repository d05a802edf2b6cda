"""One worker against two, on a sweep that takes one worker about a minute. It needs two idle cores.

Usage: python tests/benchmarks/sweep.py [SECONDS]
"""

import sys
import time

import verify

TARGET = 1.7


def timed(seeds, workers):
    started = time.perf_counter()
    grid = {"learner": ["sf-lsvi", "o-disco", "v-est-lsr"], "function_class": ["complete", "narrow"]}
    result = verify.sweep("two-state", 100_000, seeds=seeds, workers=workers, **grid)
    assert not result.failures
    return time.perf_counter() - started, result


if __name__ == "__main__":
    timed(1, 1)  # compiles
    seeds = max(2, round(float(sys.argv[1] if len(sys.argv) > 1 else 60) / sum(timed(1, 1)[1].cpu_seconds)))
    (one, first), (two, second) = timed(seeds, 1), timed(seeds, 2)
    assert first.to_csv() == second.to_csv()
    print(f"{len(first.rows)} cells: one worker {one:.1f} s, two {two:.1f} s, ratio {one / two:.2f} (target {TARGET})")
    sys.exit(one / two < TARGET)
