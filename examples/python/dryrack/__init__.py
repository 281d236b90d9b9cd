"""Write a scheduling policy for dryrack in Python. It needs only the standard library.

    def schedule(c: dryrack.Cluster) -> None:
        for job in c.fitting():
            c.start(job)

    dryrack.run(schedule)

Times are integers of nanoseconds, and GPUs and CPUs of thousandths, so that sums are exact.
"""

from __future__ import annotations

import os
import sys
from typing import Callable

from .cluster import Cluster
from .link import Error, Link
from .model import DAY, HOUR, MINUTE, NEVER, NOW, SECOND, Job, Opening, Resources, Share, View

__all__ = [
    "DAY",
    "HOUR",
    "MINUTE",
    "NEVER",
    "NOW",
    "SECOND",
    "Cluster",
    "Error",
    "Job",
    "Opening",
    "Resources",
    "Share",
    "View",
    "run",
]


def run(
    schedule: Callable[[Cluster], object],
    *,
    name: str = "",
    oracle: bool = False,
    only_if_fits: bool = False,
    timeout_s: float | None = None,
) -> Cluster:
    """Call schedule at each instant at which something happened, until the run ends.

    oracle: the policy may ask for true run times, and its results are marked.
    only_if_fits: skip the calls at which no waiting job fits. It is faster, for a policy that only starts jobs.
    timeout_s: how long one call may take on the wall clock; 0 is for ever.

    From here on, whatever is printed goes to standard error. The cluster that is returned can still take a report.
    """
    if sys.stdin.isatty():
        sys.exit(f"This is a policy, which dryrack starts: dryrack run --policy 'exec:python3 {sys.argv[0]}'")
    # By descriptor and not by sys.stdout, since solvers written in C print too.
    reader, writer = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout.flush()
    sys.stdout = sys.stderr
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    cluster = Cluster(Link(reader, writer), name=name, oracle=oracle, only_if_fits=only_if_fits, timeout_s=timeout_s)
    while cluster.advance():
        schedule(cluster)
    return cluster
