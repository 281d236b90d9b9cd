"""Tests of the environment. dryrack must be on the PATH."""

import json
import subprocess
import unittest
import warnings

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

import dryrack
import learn
from dryrack.gym import SchedulingEnv
from learn import SMALL


def play(env, agent, seed):
    observation, info = env.reset(seed=seed)
    over, total = False, 0
    while not over:
        observation, reward, over, _, info = env.step(agent(info))
        assert observation in env.observation_space
        total += reward
    return total, info["summary"]


class GymTest(unittest.TestCase):
    def test_gymnasiums_checker_has_no_complaint(self):
        with gymnasium.make("dryrack/Scheduling-v0") as env, warnings.catch_warnings():
            warnings.simplefilter("error")
            check_env(env.unwrapped)

    def test_always_taking_the_first_job_is_fcfs(self):
        for arguments in (SMALL, ["--cluster", "cpus:64", "--jobs", "100"]):
            with SchedulingEnv(arguments, window=4) as env:
                total, summary = play(env, lambda _: 0, seed=7)
            command = ["dryrack", "run", *arguments, "--policy", "fcfs", "--seed", "7", "--json"]
            fcfs = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
            for key in ("mean_wait_s", "p95_wait_s", "makespan_s"):
                self.assertEqual(fcfs[key], summary[key])
            self.assertAlmostEqual(fcfs["mean_wait_s"], -total * 3600 / fcfs["jobs"], places=2)

    def test_any_agent_finishes_every_job(self):
        with SchedulingEnv(SMALL) as env:
            env.action_space.seed(1)
            for agent in (
                lambda _: env.window,
                lambda _: env.action_space.sample(),
                lambda info: env.action_space.sample(info["action_mask"]),
            ):
                total, summary = play(env, agent, seed=1)
                self.assertEqual(200, summary["completed"])
                self.assertAlmostEqual(summary["mean_wait_s"], -total * 3600 / 200, places=2)

    def test_mistakes_are_named(self):
        with SchedulingEnv(["--cluster", "nonesuch"]) as env, self.assertRaisesRegex(dryrack.Error, "nonesuch"):
            env.reset()
        with self.assertRaisesRegex(FileNotFoundError, "set DRYRACK"):
            SchedulingEnv(program="./nonesuch")
        with self.assertRaisesRegex(ValueError, "leave --seed out"):
            SchedulingEnv(["--seed=3"])
        with SchedulingEnv() as env:
            self.assertRaises(gymnasium.error.ResetNeeded, env.step, 0)
            env.reset()
            self.assertRaises(ValueError, env.step, -1)

    def test_the_example_learns_to_beat_fcfs(self):
        with SchedulingEnv(SMALL) as env:
            waits = learn.held_out(env, learn.train(env, 6, np.random.default_rng(1)))
        self.assertGreaterEqual((waits["learnt"] < waits["FCFS"]).sum(), 18)
        self.assertLess(waits["learnt"].mean(), waits["first that fits"].mean())
