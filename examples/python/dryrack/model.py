"""Jobs, nodes and amounts, as a policy sees them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any, Literal, NamedTuple, TypedDict

SECOND = 1_000_000_000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
NEVER = 2**63 - 1
"""The limit of a job that has none, and the time at which it is due."""

State = Literal[
    "PENDING",
    "RUNNING",
    "COMPLETED",
    "TIMEOUT",
    "REJECTED",
    "FAILED",
    "CANCELLED",
    "OUT_OF_MEMORY",
    "NODE_FAIL",
    "PREEMPTED",
]
Reason = Literal["Priority", "Reservation", "AdvanceReservation", "SchedulerCycle", "Limit"]


class Resources(NamedTuple):
    milli_gpus: int
    milli_cpus: int
    memory_bytes: int

    def covers(self, other: Resources) -> bool:
        """Whether there is at least as much of everything as in other."""
        return self[0] >= other[0] and self[1] >= other[1] and self[2] >= other[2]

    def minus(self, other: Resources) -> Resources:
        return Resources(self[0] - other[0], self[1] - other[1], self[2] - other[2])


_amounts = itemgetter(*Resources._fields)


def resources(amounts: dict[str, int]) -> Resources:
    return tuple.__new__(Resources, _amounts(amounts))  # quicker than Resources(...), and done for every job


class Amounts(TypedDict):
    milli_gpus: int
    milli_cpus: int
    memory_bytes: int


class _Position(TypedDict, total=False):
    group: int  # which of the node's GPU types; 0 if absent
    slot: int  # which shared GPU of that type holds a fraction; 0 if absent


class Share(Amounts, _Position):
    """A piece of one node: whole GPUs of one type or a fraction of one, with CPUs and memory."""

    node: int


class Part(Amounts):
    """So many nodes that each give a job these amounts."""

    nodes: int


class GPUGroup(TypedDict):
    type: str
    count: int
    memory_bytes: int


class Node(Amounts):
    name: str
    groups: list[GPUGroup]
    features: list[str]


class FreeNode(Amounts):
    up: bool
    idle_gpus: list[int]  # wholly free, in each group


class Training(TypedDict, total=False):
    """What a job does with its GPUs, as far as its trace says."""

    model: str
    label: str
    batch: int
    steps: float  # only for an oracle
    min_gpus: int
    max_gpus: int  # only if the job is elastic
    deadline_ns: int
    weight: float
    estimate_ns: int
    data_set: str
    input_bytes: int


class Job:
    """A job. The cluster keeps it up to date, and a policy must not change it."""

    number: int  # in order of arrival
    id: str  # as in the trace
    user: str
    account: str = ""
    name: str = ""
    qos: str = ""
    nice: int = 0
    partition: str = ""
    gpu_type: str = ""
    submit_ns: int
    training: Training
    demand: int  # jobs with the same number ask for the same, and fit alike
    needs: Resources  # what the cluster ignores is 0
    units: int  # its smallest pieces: GPUs, or CPUs if it has none

    state: State = "PENDING"
    rank: int  # its place in the queue
    limit_ns: int

    _status: dict[str, Any]  # the latest, with when it came
    _as_of_ns: int
    _period: dict[str, Any] | None = None  # the latest status in which it ran

    def __init__(self, number: int, about: dict[str, Any], catch_up: Callable[[], None]) -> None:
        self.__dict__ = about
        self.number, self.needs, self._catch_up = number, resources(about["needs"]), catch_up
        self.training = about.get("training", {})

    @property
    def parts(self) -> list[Part]:
        """The job cut over the nodes that it asked for, or else over the fewest."""
        gpus, cpus, memory = self.needs
        return list(
            self.__dict__.get("parts") or [Part(nodes=1, milli_gpus=gpus, milli_cpus=cpus, memory_bytes=memory)]
        )

    @property
    def start_ns(self) -> int:
        """When it last started, or NEVER."""
        self._catch_up()
        return int(self._period["start_ns"]) if self._period else NEVER

    @property
    def due_ns(self) -> int:
        """When its latest period of running reaches its limit, or NEVER."""
        self._catch_up()
        return int(self._period["due_ns"]) if self._period else NEVER

    @property
    def shares(self) -> list[Share]:
        """What it holds, or last held."""
        self._catch_up()
        return list(self._period["shares"]) if self._period else []

    @property
    def gpus(self) -> float:
        """The GPUs that it asked for."""
        return self.needs.milli_gpus / 1000

    @property
    def cpus(self) -> float:
        return self.needs.milli_cpus / 1000

    def __repr__(self) -> str:
        return f"<job {self.id}: {self.state}, {self.gpus:g} GPUs, {self.cpus:g} CPUs>"


class View(NamedTuple):
    """What would be free if things were otherwise."""

    at_ns: int | None = None  # at this time, with running jobs ending at their limits
    without: Sequence[Job] = ()  # with these running jobs stopped
    taken: Sequence[Share] = ()  # and with these shares in use


NOW = View()


class Opening(NamedTuple):
    """The earliest time at which a job fits, and all that is free then."""

    at_ns: int
    free: Resources
