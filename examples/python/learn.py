"""Learn to schedule, by the cross-entropy method, and test the result on workloads that it has not seen."""

from __future__ import annotations

import argparse
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from dryrack.gym import CLUSTER_FEATURES, JOB_FEATURES, Observation, SchedulingEnv

Agent = Callable[[Observation], int]
Weights = NDArray[np.float64]

SMALL = ("--cluster", "4x8", "--jobs", "200", "--load", "0.9")
HELD_OUT = range(1000, 1020)
CANDIDATES, ELITE, WORKLOADS = 12, 3, 2


def linear(weights: Weights) -> Agent:
    """Return an agent that starts the fitting job with the best score, or waits if none scores above 0."""

    def act(observation: Observation) -> int:
        jobs = observation[: -len(CLUSTER_FEATURES)].reshape(-1, len(JOB_FEATURES))
        scores = np.where(jobs[:, JOB_FEATURES.index("fits")] > 0, jobs @ weights, -np.inf)
        best = int(scores.argmax())
        return best if scores[best] > 0 else len(jobs)

    return act


def mean_wait(env: SchedulingEnv, agent: Agent, seed: int) -> float:
    """Play one episode, and return its mean wait in hours."""
    observation, info = env.reset(seed=seed)
    over, total = False, 0.0
    while not over:
        observation, reward, over, _, info = env.step(agent(observation))
        total -= reward
    return total / int(info["summary"]["jobs"])


def train(env: SchedulingEnv, generations: int, random: np.random.Generator) -> Weights:
    mean, spread = np.zeros(len(JOB_FEATURES)), np.ones(len(JOB_FEATURES))
    for generation in range(generations):
        seeds = random.choice(HELD_OUT.start, WORKLOADS, replace=False).tolist()
        candidates = random.normal(mean, spread, (CANDIDATES, len(mean)))
        waits = np.array([np.mean([mean_wait(env, linear(w), seed) for seed in seeds]) for w in candidates])
        elite = candidates[waits.argsort()[:ELITE]]
        mean, spread = elite.mean(axis=0), elite.std(axis=0) + 0.2  # the floor keeps it exploring
        print(f"generation {generation + 1}: mean wait {waits.mean():.2f} h, best {waits.min():.2f} h", flush=True)
    return mean


def held_out(env: SchedulingEnv, weights: Weights) -> dict[str, NDArray[np.float64]]:
    """Return each agent's mean wait on each held-out workload."""
    agents: dict[str, Agent] = {
        "FCFS": lambda _: 0,
        "first that fits": linear(np.eye(len(JOB_FEATURES))[0]),  # shows how much needs no learning
        "learnt": linear(weights),
    }
    return {name: np.array([mean_wait(env, agent, seed) for seed in HELD_OUT]) for name, agent in agents.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, default=6)
    parser.add_argument("--seed", type=int, default=1, help="of the search")
    options = parser.parse_args()
    with SchedulingEnv(SMALL) as env:
        weights = train(env, options.generations, np.random.default_rng(options.seed))
        waits = held_out(env, weights)
    print("weights:", ", ".join(f"{name} {weight:+.2f}" for name, weight in zip(JOB_FEATURES, weights)))
    print(f"\nOn {len(HELD_OUT)} held-out workloads:")
    for name, hours in waits.items():
        print(f"{name:16} mean wait {hours.mean():5.2f} h, shorter than FCFS's on {(hours < waits['FCFS']).sum()}")


if __name__ == "__main__":
    main()
