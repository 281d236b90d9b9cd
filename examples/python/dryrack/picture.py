"""The part of the cluster that can be read without asking dryrack."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from .model import Job, Node, Resources, resources


class Picture:
    """What dryrack has said so far."""

    def __init__(self, cluster: dict[str, Any]) -> None:
        self.nodes: list[Node] = cluster["nodes"]
        self.partitions: dict[str, list[int]] = cluster["partitions"]
        self.seed: int = cluster["seed"]  # derive every random choice from it
        self.epoch_unix_s: int = cluster["epoch_unix_s"]
        self.restart_cost_ns: int = cluster["restart_cost_ns"]

        self.now_ns = 0
        self.free = Resources(0, 0, 0)
        self.down: list[int] = []  # the numbers of the nodes that take no jobs
        # What happened at this instant. A job that was requeued has both ended and arrived.
        self.arrived: list[Job] = []
        self.ended: list[Job] = []
        self.withdrawn: list[Job] = []

        self._jobs: dict[int, Job] = {}
        self._queue: list[Job] = []
        self._ranks: list[int] = []
        self._running: dict[int, Job] = {}
        self._fits: set[int] = set()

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
        return job.demand in self._fits and job.state == "PENDING"

    def fitting(self) -> Iterator[Job]:
        """Yield, in queue order, each waiting job that fits when its turn comes. Any act is allowed meanwhile."""
        for job in self.pending if self._fits else ():
            if job.demand in self._fits and job.state == "PENDING":
                yield job
                if not self._fits:
                    return

    def _begin_turn(self, turn: dict[str, Any]) -> None:
        self.now_ns = turn["now_ns"]
        self.ended = [self._update(status) for status in turn.get("ended", ())]
        self.withdrawn = [self._update(status) for status in turn.get("withdrawn", ())]
        self.arrived = [self._update(status) for status in turn.get("arrived", ())]
        for status in turn.get("running", ()):
            self._update(status)
        self.down = turn.get("down", self.down)
        self._stand(turn)

    def _stand(self, message: dict[str, Any]) -> None:
        self.free, self._fits = resources(message["free"]), set(message["fits"])

    def _update(self, status: dict[str, Any]) -> Job:
        number, state = status["job"], status["state"]
        if "new" in status:
            job = self._jobs[number] = Job(number, status["new"])
        elif (job := self._jobs[number]).state == "PENDING":
            at = bisect_left(self._ranks, job.rank)
            del self._queue[at], self._ranks[at]
        elif state != "RUNNING":
            del self._running[number]
        job.state, job.rank, job.limit_ns = state, status["rank"], status["limit_ns"]
        job._status, job._as_of_ns = status, self.now_ns
        if state == "PENDING":
            at = bisect_left(self._ranks, job.rank)
            self._queue.insert(at, job)
            self._ranks.insert(at, job.rank)
        elif state == "RUNNING":
            job.start_ns, job.due_ns, job.shares = status["start_ns"], status["due_ns"], status["shares"]
            self._running[number] = job
        else:
            del self._jobs[number]
        return job
