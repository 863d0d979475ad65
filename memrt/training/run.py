"""The loop around a recipe: restarts, seeds, progress, and resuming."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from memrt import nn
from memrt.errors import InputError
from memrt.training import checkpoint
from memrt.training.recipe import Progress, Recipe

SAVE_SECONDS = 5
LOG_SECONDS = 30  # between progress lines where stderr is no terminal


class Run:
    """Trains `restarts` models and keeps the best on the validation questions.

    Each round draws its randomness from (seed, restart, step), so a resumed run gives the same model as an
    unbroken one.
    """

    def __init__(
        self, recipe: Recipe, build: Callable[[], nn.MemoryNetwork], seed: int, restarts: int, *, quiet: bool
    ) -> None:
        self.recipe, self.build, self.seed, self.restarts, self.quiet = recipe, build, seed, restarts, quiet
        self.restart = 0
        self.best: dict[str, Any] = {}
        self._begin()

    def _seed(self, *stage: int) -> np.random.Generator:
        rng = np.random.default_rng([self.seed, self.restart, *stage])
        torch.manual_seed(int(rng.integers(1 << 62)))
        return rng

    def _begin(self) -> None:
        self._seed()
        self.recipe.start(self.build())

    def say(self, message: str) -> None:
        if not self.quiet:
            print(message, file=sys.stderr, flush=True)

    def save(self, path: Path, identity: str) -> None:
        recipe = self.recipe
        state = {
            "identity": identity,
            "restart": self.restart,
            "best": self.best,
            "progress": asdict(recipe.progress),
            "weights": recipe.network.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in recipe.optimizers],
        }
        checkpoint.write(path, state)

    def restore(self, path: Path, identity: str) -> None:
        recipe, state = self.recipe, checkpoint.read(path)
        if state.get("identity") != identity:
            raise InputError(f"{path} is from a run with other files or options: use the same ones, or do not resume")
        self.restart, self.best, recipe.progress = state["restart"], state["best"], Progress(**state["progress"])
        recipe.network.load_state_dict(state["weights"])
        for optimizer, saved in zip(recipe.optimizers, state["optimizers"], strict=True):
            optimizer.load_state_dict(saved)
        self.say(f"resuming at step {recipe.progress.step:,}")

    def train(self, save: Callable[[], None]) -> nn.MemoryNetwork:
        """Calls `save` whenever the run could be resumed and some time has passed."""
        while True:
            self._train_once(save)
            self.recipe.finish()
            error, loss = (float(values.mean()) for values in self.recipe.judge(self.recipe.corpus.valid))
            self.say(f"{self._title()}: validation error {error:.2%}")
            if not self.best or [error, loss] < self.best["score"]:
                self.best = {"score": [error, loss], "weights": self.recipe.network.state_dict()}
            self.restart += 1
            if self.restart == self.restarts or error == 0:
                break
            self._begin()
        self.recipe.network.load_state_dict(self.best["weights"])
        return self.recipe.network.cpu().eval()

    def _title(self) -> str:
        return f"run {self.restart + 1} of {self.restarts}" if self.restarts > 1 else "training"

    def _train_once(self, save: Callable[[], None]) -> None:
        recipe, now, saved = self.recipe, self.recipe.progress, -np.inf
        interval = 0.2 if sys.stderr.isatty() else LOG_SECONDS
        with tqdm(
            desc=self._title(),
            total=now.steps,
            initial=now.step,
            unit="step",
            disable=self.quiet,
            mininterval=interval,
            maxinterval=2 * LOG_SECONDS,
        ) as bar:
            while now.step < now.steps:
                if time.monotonic() - saved > SAVE_SECONDS:
                    save()
                    saved = time.monotonic()
                rng = self._seed(now.step + 1)
                for _ in range(min(recipe.round_steps, now.steps - now.step)):
                    recipe.step(rng)
                    bar.update()
                if (error := recipe.review()) is not None:
                    bar.set_postfix_str(f"validation error {error:.1%}", refresh=False)
                bar.total = now.steps
