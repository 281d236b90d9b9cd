"""A Gymnasium environment in which an agent chooses the next job to start. It needs gymnasium and numpy."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from .cluster import Cluster
from .link import Error, Link
from .model import HOUR, Job

Observation = NDArray[np.float32]

JOB_FEATURES = ("present", "fits", "size", "limit", "waited")
CLUSTER_FEATURES = ("free", "queued")
DEFAULT = ("--cluster", "4x8", "--jobs", "1000", "--load", "0.8")


class SchedulingEnv(gymnasium.Env[Observation, np.int64]):
    """An episode is one `dryrack run` with the given arguments, and the seed of reset as its --seed.

    The agent is asked whenever one of the first `window` waiting jobs fits.

    Action: the place in the queue of the job to start. `window`, or a job that does not fit, waits for the
    next event, so an agent that always answers 0 is FCFS. Waiting is not allowed on an idle cluster, where
    there may be no next event: the first job that fits starts instead.

    Observation: JOB_FEATURES for each place, then CLUSTER_FEATURES, all from 0 to 1. Sizes are shares
    of the GPUs, or of the CPUs if there are none. A time t is t / (t + 1 hour), and a queue n / (n + window).

    Reward: minus the hours that jobs spent in the queue since the last step.

    Info: "action_mask", and at the end "summary", which is the run's summary.json.

    For other observations or rewards, override observe or reward. They can read self.cluster.
    """

    def __init__(self, arguments: Sequence[str] = DEFAULT, *, window: int = 16, program: str | None = None) -> None:
        """program is dryrack's path. The default is $DRYRACK, or else dryrack on the PATH."""
        if isinstance(arguments, str) or window < 1:
            raise ValueError('arguments must be a list, such as ["--jobs", "200"], and window at least 1')
        for flag in ("--policy", "--seed"):
            if any(argument.partition("=")[0] == flag for argument in arguments):
                raise ValueError(f"leave {flag} out of the arguments: the agent is the policy, and reset sets the seed")
        name = program or os.environ.get("DRYRACK") or "dryrack"
        if (path := shutil.which(name)) is None:
            raise FileNotFoundError(f"the program {name} was not found: put it on the PATH, or set DRYRACK to its path")
        self._command = [path, "run", *arguments, "--policy", "exec:-", "--json"]
        self.window = window
        self.action_space = gymnasium.spaces.Discrete(window + 1)
        features = window * len(JOB_FEATURES) + len(CLUSTER_FEATURES)
        self.observation_space = gymnasium.spaces.Box(0, 1, (features,), np.float32)
        self._nothing: Observation = np.zeros(features, np.float32)
        self.cluster: Cluster
        self._episode: _Episode | None = None
        self._jobs: list[Job] = []
        self._fits: list[bool] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        if seed is None:
            seed = int(self.np_random.integers(2**32, 2**63))  # clear of the seeds that people choose
        self._episode = _Episode([*self._command, "--seed", str(seed)])
        try:
            self.cluster = Cluster(self._episode.link, name="gymnasium", only_if_fits=True, timeout_s=0)
            gpus = sum(node["milli_gpus"] for node in self.cluster.nodes)
            self._resource = 0 if gpus else 1
            self._capacity = gpus or sum(node["milli_cpus"] for node in self.cluster.nodes)
            if not self._run_on(wait=True):
                raise Error("no job could ever start")
        except Error as error:
            raise self._failure(error) from None
        return self.observe(), {"action_mask": self.action_masks(), "seed": seed}

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("no episode is under way: call reset")
        place = int(action)
        if place != action or not 0 <= place <= self.window:
            raise ValueError(f"the action {action} is not one of 0 to {self.window}")
        starts = place < len(self._fits) and self._fits[place]
        if not starts and not self.cluster.num_running:
            starts, place = True, self._fits.index(True)
        before = self.cluster.waited_s
        try:
            if starts:
                self.cluster.start(self._jobs[place])
            over = not self._run_on(wait=not starts)
            info: dict[str, Any] = {"action_mask": self.action_masks()}
            if over:
                info["summary"] = self._episode.summary()
                self.close()
        except Error as error:
            raise self._failure(error) from None
        return self.observe(), self.reward(self.cluster.waited_s - before), over, False, info

    def observe(self) -> Observation:
        now, values = self.cluster.now_ns, list[float]()
        for job, fits in zip(self._jobs, self._fits):
            waited, size = now - job.submit_ns, job.needs[self._resource] / self._capacity
            values += 1, fits, size, job.limit_ns / (job.limit_ns + HOUR), waited / (waited + HOUR)
        observation, queued = self._nothing.copy(), self.cluster.num_pending
        observation[: len(values)] = values
        observation[-2] = self.cluster.free[self._resource] / self._capacity
        observation[-1] = queued / (queued + self.window)
        return observation

    def reward(self, waited_s: float) -> float:
        return -waited_s / 3600

    def action_masks(self) -> NDArray[np.int8]:
        """1 for each action that does what it says. It suits action_space.sample."""
        mask = bytearray(self._fits).ljust(self.window, b"\0")
        mask.append(self.cluster.num_running > 0 or not self._fits)
        return np.frombuffer(mask, np.int8)

    def close(self) -> None:
        if self._episode is not None:
            self._episode.end()
            self._episode = None

    def _run_on(self, *, wait: bool) -> bool:
        """Go to the next choice, and return whether there is one."""
        c = self.cluster
        while not wait or c.advance():
            self._jobs = c.first(self.window)
            self._fits = list(map(c.fits, self._jobs))
            if any(self._fits):
                return True
            wait = True
        self._jobs, self._fits = [], []
        return False

    def _failure(self, error: Error) -> Error:
        complaint = self._episode.complaint() if self._episode else ""
        self.close()
        return Error(complaint or str(error))


class _Episode:
    """One process of dryrack. It ends by itself if this one dies, since its input then closes."""

    def __init__(self, command: list[str]) -> None:
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (end closes it)
        environment = {**os.environ, "DRYRACK_POLICY_TIMEOUT": "0"}  # an agent may train between two steps
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._stderr, env=environment
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        self.link = Link(self._output, self._input)

    def summary(self) -> Any:
        self._input.write(b'{"do":"bye"}\n')
        self._input.flush()
        text = self._output.read()
        if self._process.wait() != 0:
            raise Error("dryrack failed")
        return json.loads(text)

    def complaint(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(5)
        self._stderr.seek(0)
        return self._stderr.read().decode(errors="replace").strip()

    def end(self) -> None:
        self._process.terminate()
        self._process.wait()
        for file in (self._input, self._output, self._stderr):
            with contextlib.suppress(BrokenPipeError):
                file.close()


gymnasium.register("dryrack/Scheduling-v0", entry_point=f"{__name__}:SchedulingEnv")
