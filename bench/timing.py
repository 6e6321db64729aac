"""Timed calls, each of which keeps its minimum time, and their interleaved measurement."""

import json
import math
import os
import subprocess
import sys
import time
from functools import lru_cache
from pkgutil import resolve_name

# A child inherits its parent's peak memory, so a small intermediate process launches it.
_LAUNCHER = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
output = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, text=True, check=True).stdout
seconds, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(json.dumps([seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), output]))
"""


def time_call(call, clock=time.process_time):
    start = clock()
    result = call()
    return clock() - start, result


class TimedCall:
    """A call that makes `decisions` decisions in this process. The clock is CPU time by default."""

    def __init__(self, name, call, decisions=1, clock=time.process_time):
        self.name, self.call, self.decisions, self.clock = name, call, decisions, clock
        self.seconds, self.result = math.inf, None

    def measure(self):
        return time_call(self.call, self.clock)

    def run(self):
        seconds, self.result = self.measure()
        self.seconds = min(self.seconds, seconds)

    @property
    def unit_seconds(self):
        """The minimum time in seconds, divided by `decisions`: the whole call's time by default."""
        return self.seconds / self.decisions


class RemoteCall(TimedCall):
    """The call that `factory`, a "module:function", creates for `workload` in `pool`'s process."""

    def __init__(self, name, pool, factory, workload):
        super().__init__(
            name,
            lambda: pool.submit(_time_workload, factory, workload).result(),
            workload.decisions,
        )

    def measure(self):
        return self.call()


class ProcessCall(TimedCall):
    """A Python subprocess with `arguments`, timed by the wall clock. Its result is its stdout."""

    def __init__(self, name, *arguments, environment=()):
        super().__init__(name, self._launch)
        self._command = [sys.executable, "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
        self._environment, self.megabytes = os.environ | dict(environment), 0.0

    def _launch(self):
        report = subprocess.check_output(self._command, env=self._environment)
        seconds, peak_bytes, output = json.loads(report)
        self.megabytes = max(self.megabytes, peak_bytes / 1e6)
        return seconds, output

    def measure(self):
        return self.call()


def create_cli_call(name, *arguments):
    return ProcessCall(name, "-m", "pybandit", *arguments)


@lru_cache(maxsize=8)
def _create_call(factory, workload):
    return resolve_name(factory)(workload)


def _time_workload(factory, workload):
    return time_call(_create_call(factory, workload))


def compare_timings(benchmark, subject, references, *, min_rounds, max_rounds, seconds):
    """Run `references` and then `subject`, for as many rounds as fit in `seconds`, within bounds.

    pytest-benchmark also records the wall times of `subject`, except in the first round, which
    calibrates the round count. Compilation and loading happen in that round, and taking the
    minimum excludes them.
    """

    def run_references():
        for reference in references:
            reference.run()

    rounds = 1
    if max_rounds > 1:
        run_references()
        subject.run()
        round_seconds = subject.seconds + sum(reference.seconds for reference in references)
        rounds = max(min_rounds, min(max_rounds, int(seconds / round_seconds))) - 1
    benchmark.pedantic(subject.run, setup=run_references, rounds=rounds)
