"""rlberry on the MDP on standard input. learning.py runs this in an environment that has rlberry."""

import json
import sys
import time

import numpy as np
from rlberry.agents import LSVIUCBAgent, UCBVIAgent
from rlberry.agents.features import FeatureMap
from rlberry.envs.finite import FiniteMDP

given = json.load(sys.stdin)
rewards, moves, horizon = np.array(given["rewards"]), np.array(given["moves"]), given["horizon"]


class OneHot(FeatureMap):
    def __init__(self):
        self.shape, self.rows = (rewards.size,), np.eye(rewards.size).reshape(*rewards.shape, -1)

    def map(self, observation, action):
        return self.rows[observation, action]


def rate(make, episodes):
    make().fit(3)  # compile
    agent, started = make(), time.process_time()
    agent.fit(episodes)
    return episodes / (time.process_time() - started)


def environment():
    return FiniteMDP(rewards, moves)


AGENTS = {
    "UCBVI": (lambda: UCBVIAgent(environment(), horizon=horizon), 5000),
    "LSVI-UCB": (lambda: LSVIUCBAgent(environment(), horizon, lambda env: OneHot(), gamma=1.0), 1000),
}
print(json.dumps({name: rate(*AGENTS[name]) for name in sys.argv[1:] or AGENTS}))
