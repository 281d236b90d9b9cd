"""The part of the cluster that can be read without asking dryrack."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from .link import Link
from .model import Job, Node, Resources, resources


class Picture:
    """What dryrack has said so far."""

    def __init__(self, link: Link) -> None:
        self._link, cluster = link, link.receive()
        self.nodes: list[Node] = cluster["nodes"]
        self.partitions: dict[str, list[int]] = cluster["partitions"]
        self.seed: int = cluster["seed"]  # derive every random choice from it
        self.epoch_unix_s: int = cluster["epoch_unix_s"]
        self.restart_cost_ns: int = cluster["restart_cost_ns"]

        self.now_ns = 0
        self.waited_s = 0.0  # the time that all jobs together have spent in the queue so far
        self.down: list[int] = []  # the numbers of the nodes that take no jobs
        # What happened since the last turn. A job that was requeued has both ended and arrived.
        self.arrived: list[Job] = []
        self.ended: list[Job] = []
        self.withdrawn: list[Job] = []

        self._jobs: dict[int, Job] = {}
        self._queue: list[Job] = []
        self._ranks: list[int] = []
        self._running: dict[int, Job] = {}
        self._fits: set[int] = set()
        self._latest: dict[str, Any] = {}  # the last turn or status
        # The reply to a start that cannot fail is read only when needed, which spares a switch of processes.
        # Until then _fits may have too many demands, but never too few.
        self._behind = False

    @property
    def free(self) -> Resources:
        """All that is free."""
        self._catch_up()
        return resources(self._latest["free"])

    @property
    def pending(self) -> list[Job]:
        """A new list of the waiting jobs, in the order in which they joined the queue."""
        return self._queue.copy()

    @property
    def num_pending(self) -> int:
        return len(self._queue)

    @property
    def running(self) -> list[Job]:
        """A new list of the running jobs, in the order in which they started."""
        return list(self._running.values())

    @property
    def num_running(self) -> int:
        return len(self._running)

    @property
    def head(self) -> Job | None:
        """The first waiting job."""
        return self._queue[0] if self._queue else None

    def first(self, count: int) -> list[Job]:
        """The first waiting jobs."""
        return self._queue[:count]

    def fits(self, job: Job) -> bool:
        """Whether job is waiting and could start now."""
        if self._behind and job.demand in self._fits and job.state == "PENDING":
            self._catch_up()
        return job.demand in self._fits and job.state == "PENDING"

    def fitting(self) -> Iterator[Job]:
        """Yield, in queue order, each waiting job that fits when its turn comes. Any act is allowed meanwhile."""
        for job in self._queue.copy() if self._fits else ():
            if job.demand in self._fits and self.fits(job):
                yield job
            elif not self._fits:
                return

    def _begin_turn(self, turn: dict[str, Any]) -> None:
        self._latest, self._fits = turn, set(turn["fits"])
        self.ended = list(map(self._update, turn["ended"])) if "ended" in turn else []
        self.arrived = list(map(self._update, turn["arrived"])) if "arrived" in turn else []
        self.withdrawn = list(map(self._update, turn["withdrawn"])) if "withdrawn" in turn else []
        for status in turn.get("running", ()):
            self._update(status)
        self.down = turn.get("down", self.down)

    def _catch_up(self) -> None:
        if self._behind:
            self._behind = False
            self._read_status()

    def _read_status(self) -> None:
        reply = self._link.receive()
        self._update(reply["status"])
        self._latest, self._fits = reply, set(reply["fits"])

    def _presume_started(self, job: Job) -> None:
        self._dequeue(job)
        job.state, self._running[job.number], self._behind = "RUNNING", job, True

    def _dequeue(self, job: Job) -> None:
        at = bisect_left(self._ranks, job.rank)
        del self._queue[at], self._ranks[at]

    def _update(self, status: dict[str, Any]) -> Job:
        number, state = status["job"], status["state"]
        if "new" in status:
            job = self._jobs[number] = Job(number, status["new"], self._catch_up)
        elif (job := self._jobs[number]).state == "PENDING":
            self._dequeue(job)
        elif state != "RUNNING":
            del self._running[number]
        job.state, job.rank, job.limit_ns = state, status["rank"], status["limit_ns"]
        job._status, job._as_of_ns = status, self.now_ns
        if state == "PENDING":
            at = bisect_left(self._ranks, job.rank)
            self._queue.insert(at, job)
            self._ranks.insert(at, job.rank)
        elif state == "RUNNING":
            self._running[number], job._period = job, status
        else:
            del self._jobs[number]
        return job
