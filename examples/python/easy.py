"""EASY backfill. It makes the same schedules as dryrack's own easy."""

import dryrack
from dryrack import NEVER, Cluster, Job


def backfill(c: Cluster, head: Job) -> None:
    """Start the later jobs that do not delay head."""
    shadow = None
    hopeless: set[int] = set()  # demands with no place beside head, until something starts
    for job in c.fitting():
        shadow = shadow or c.earliest(head)
        # With no shadow time head needs nodes that are down, and has no promise to keep.
        if shadow is None or job.limit_ns <= min(shadow.at_ns - c.now_ns, NEVER - 1):
            c.start(job)
            hopeless.clear()
        elif job.demand not in hopeless:
            spare = shadow.free.minus(head.needs)
            if spare.covers(job.needs) and (shares := c.beside(job, head, shadow.at_ns)):
                c.start(job, shares)
                shadow, hopeless = None, set()
            else:
                hopeless.add(job.demand)


def schedule(c: Cluster) -> None:
    while c.head and c.try_start(c.head):
        pass
    if c.head:
        backfill(c, c.head)
    for job in c.arrived:
        if job.state == "PENDING":
            c.wait(job, "Reservation")  # nothing else holds back a job that fits


if __name__ == "__main__":
    dryrack.run(schedule, name="easy", only_if_fits=True)
