"""The acts and questions of a policy."""

from __future__ import annotations

import json
import operator
from collections.abc import Sequence
from typing import Any

from .link import PROTOCOL, Link
from .model import NEVER, FreeNode, Job, Opening, Reason, Share, View, resources
from .picture import Picture


class Cluster(Picture):
    """What a policy looks at and acts on. dryrack checks every act, and a wrong one ends the run.

    Where a method takes gpus, that is another size for an elastic job. Where it takes views,
    it goes by what is free in all of them, and without any by what is free now.
    """

    def __init__(
        self,
        link: Link,
        *,
        name: str = "",
        oracle: bool = False,
        only_if_fits: bool = False,
        timeout_s: float | None = None,
    ) -> None:
        greeting = _members(protocol=PROTOCOL, name=name, oracle=oracle, only_if_fits=only_if_fits, timeout_s=timeout_s)
        link.send("hello", greeting)
        super().__init__(link)
        self._oracle, self._turn = oracle, 0

    def advance(self) -> bool:
        """End this turn and wait for the next. False means that the run is over. dryrack.run calls it."""
        if self._turn:
            self._link.send("done", f',"turn":{self._turn}')
        self._catch_up()
        message = self._link.receive()
        self.now_ns, self.waited_s = message["now_ns"], message["waited_s"]
        if message["type"] == "end":
            return False
        self._turn = message["turn"]
        self._begin_turn(message)
        return True

    # Acts.

    def try_start(self, job: Job, *, gpus: int | None = None) -> bool:
        """Start job where the run's placement chooses, if it fits."""
        if gpus is not None or job.state != "PENDING":
            self._act("try_start", job, _size(gpus))
        elif self.fits(job):
            self._link.send("start", f',"job":{job.number}')
            self._presume_started(job)
        return job.state == "RUNNING"

    def start(
        self,
        job: Job,
        shares: Sequence[Share] | None = None,
        *,
        nodes: Sequence[int] | None = None,
        gpus: int | None = None,
    ) -> None:
        """Start job on shares, on nodes, or else where the run's placement chooses.

        nodes names one for each node of job.parts, or one for each of job.units, with repeats.
        """
        if shares is None and nodes is None and gpus is None and self.fits(job):
            self.try_start(job)
        else:
            self._act("start", job, _where(shares, nodes) + _size(gpus))

    def resize(
        self,
        job: Job,
        shares: Sequence[Share] | None = None,
        *,
        nodes: Sequence[int] | None = None,
        gpus: int | None = None,
    ) -> None:
        """Move a running job, as start would place it with its own shares free. That costs a restart."""
        self._act("resize", job, _where(shares, nodes) + _size(gpus))

    def preempt(self, job: Job) -> None:
        """Return a running job to its place in the queue. It keeps its progress."""
        self._act("preempt", job)

    def requeue(self, job: Job) -> None:
        """Return a running job to the back of the queue. It starts again from nothing."""
        self._act("requeue", job)

    def kill(self, job: Job) -> None:
        """End a running job for good."""
        self._act("kill", job)

    def reject(self, job: Job, why: str) -> None:
        """Remove a waiting job for good."""
        self._act("reject", job, _members(text=why))

    def wait(self, job: Job, reason: Reason) -> None:
        """Say why job waits, until another reason is given. The default is Priority."""
        self._link.send("wait", f',"job":{job.number},"reason":{_encode(reason)}')

    def reserve(self, job: Job, at_ns: int, shares: Sequence[Share] | None = None) -> None:
        """Publish when job is planned to start, or with NEVER withdraw that. It binds nobody."""
        self._link.send("reserve", f',"job":{job.number},"at_ns":{_time(at_ns)}{_where(shares)}')

    def wake_at(self, at_ns: int) -> None:
        """Ask for a turn at a later time."""
        self._link.send("wake", f',"at_ns":{_time(at_ns)}')

    def report(self, text: str) -> None:
        """Add a line to the run's summary."""
        self._link.send("report", _members(text=text))
        self._link.flush()

    # Questions.

    def place(self, job: Job, *views: View, gpus: int | None = None) -> list[Share] | None:
        """Where the run's placement would put job, or None if it would not fit."""
        shares: list[Share] | None = self._ask("place", f',"job":{job.number}{_views(views)}{_size(gpus)}')
        return shares

    def beside(self, job: Job, other: Job, at_ns: int, *, gpus: int | None = None) -> list[Share] | None:
        """A place for job now that takes no room that other needs at at_ns, or None.

        It is the placement's own choice if that will do, and else its choice away from where other would go.
        """
        members = f',"job":{job.number},"other":{other.number},"at_ns":{_time(at_ns)}{_size(gpus)}'
        shares: list[Share] | None = self._ask("beside", members)
        return shares

    def room(self, job: Job, *views: View, gpus: int | None = None) -> list[int]:
        """How many of job.units each node could hold, heeding the job's partition and GPU types."""
        room: list[int] = self._ask("room", f',"job":{job.number}{_views(views)}{_size(gpus)}')
        return room

    def free_nodes(self, *views: View) -> list[FreeNode]:
        """What is free on each node."""
        nodes: list[FreeNode] = self._ask("free", _views(views))
        return nodes

    def earliest(self, job: Job, *, gpus: int | None = None) -> Opening | None:
        """When job first fits if running jobs end at their limits, or None if the nodes that are up never hold it."""
        self._catch_up()
        opening = self._latest.get("head_earliest") if job is self.head and gpus is None else None
        opening = opening or self._ask("earliest", f',"job":{job.number}{_size(gpus)}')
        return Opening(opening["at_ns"], resources(opening["free"])) if opening else None

    def speed(self, job: Job, shares: Sequence[Share]) -> float:
        """The rate at which job would work on shares, with nothing else running. Its recorded pace is 1."""
        return float(self._ask("speed", f',"job":{job.number}{_where(shares)}'))

    def ran_ns(self, job: Job) -> int:
        """How long job has held resources so far."""
        self._catch_up()
        ran: int = job._status.get("ran_ns", 0)
        return ran + self.now_ns - job._as_of_ns if job.state == "RUNNING" else ran

    def done_ns(self, job: Job) -> int:
        """The work that a waiting or running job has got through, as time at its recorded pace."""
        return self._progress(job, "done_ns")

    def remaining_ns(self, job: Job) -> int:
        """The work that a waiting or running job truly has left. Only an oracle may ask."""
        if not self._oracle:
            raise PermissionError("true run times are for oracles, whose results are marked: pass oracle=True to run")
        return self._progress(job, "remaining_ns")

    def _progress(self, job: Job, key: str) -> int:
        self._catch_up()
        if job.state not in ("PENDING", "RUNNING"):
            raise ValueError(f"{job} has ended")
        if job.state == "RUNNING" and job._as_of_ns != self.now_ns:
            self._act("look", job)
        value: int = job._status.get(key, 0)
        return value

    def _act(self, do: str, job: Job, members: str = "") -> None:
        self._link.send(do, f',"job":{job.number}{members}')
        self._catch_up()
        self._read_status()

    def _ask(self, do: str, members: str) -> Any:
        self._link.send(do, members)
        self._catch_up()
        return self._link.receive()["value"]


# These write members of a JSON object, each after a comma.

_encode = json.JSONEncoder(separators=(",", ":"), default=operator.index).encode  # index takes numpy's integers


def _members(**values: object) -> str:
    return "".join(f',"{key}":{_encode(value)}' for key, value in values.items() if value is not None)


def _size(gpus: int | None) -> str:
    return "" if gpus is None else f',"gpus":{operator.index(gpus)}'


def _where(shares: Sequence[Share] | None, nodes: Sequence[int] | None = None) -> str:
    text = "" if shares is None else f',"shares":{_encode(shares)}'
    return text if nodes is None else f'{text},"nodes":{_encode(list(nodes))}'


def _views(views: Sequence[View]) -> str:
    objects = []
    for at_ns, without, taken in views:
        text = "" if at_ns is None else f',"at_ns":{_time(at_ns)}'
        if without:
            text += f',"without":{[job.number for job in without]}'
        if taken:
            text += f',"taken":{_encode(taken)}'
        objects.append(f"{{{text[1:]}}}")
    return f',"views":[{",".join(objects)}]' if views else ""


def _time(at_ns: int) -> int:
    return min(int(at_ns), NEVER)
