"""UCBVI in NumPy, as a user would write it."""

import numpy as np


class UCBVI:
    def __init__(self, task):
        self.task, self.log = task, np.log(task.S * task.A * task.K * task.H / task.delta)
        self.moves, self.rewards = np.zeros((task.S, task.A, task.S)), np.zeros((task.S, task.A))
        self.visits, self.q = np.zeros((task.S, task.A)), np.zeros((task.H, task.S, task.A))

    def width(self, n):
        return self.task.H * np.sqrt(self.log / (2 * n))

    def policy(self):
        n, value = np.maximum(self.visits, 1), np.zeros(self.task.S)
        self.bonus = np.where(self.visits > 0, self.width(n), self.task.H)
        for h in reversed(range(self.task.H)):
            q = np.minimum((self.rewards + self.moves @ value) / n + self.bonus, self.task.H - h)
            self.q[h] = np.where(self.task.allowed[h], q, -1)
            value = self.q[h].max(axis=1)
        return self.q.argmax(axis=2)

    def observe(self, step, state, action, reward, next_state):
        self.visits[state, action] += 1
        self.rewards[state, action] += reward
        if next_state is not None:
            self.moves[state, action, next_state] += 1
