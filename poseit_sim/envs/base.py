"""What all the environments share: checks of what users pass, and the window."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from poseit_sim.errors import InputError, unknown_choice

Observation = dict[str, Any]
StepResult = tuple[Observation, float, bool, bool, dict[str, Any]]

DROP_REWARD = -1.0
PICTURE_HEIGHT = 480


class RigEnv(gym.Env[Observation, Any]):
    metadata: dict[str, Any] = {"render_modes": ["human", "rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(self, render_mode: str | None) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise unknown_choice("render mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self._window: Any = None
        self._running = False

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_window": None}

    def close(self) -> None:
        self._running = False
        if self._window:
            self._window.close()
            self._window = None

    def _require_running(self) -> None:
        if not self._running:
            raise ResetNeeded("No episode is running. Call reset() first.")

    def _show(self, picture: np.ndarray) -> None:
        from poseit_sim.envs.window import Window

        self._window = self._window or Window(self.metadata["render_fps"])
        self._window.show(picture)

    def _observe(self) -> Observation:
        raise NotImplementedError

    def _info(self) -> dict[str, Any]:
        raise NotImplementedError

    def _finish_step(self, reward: float, terminated: bool, truncated: bool = False) -> StepResult:
        self._running = not (terminated or truncated)
        return self._observe(), float(reward), terminated, truncated, self._info()

    def _abandon(self) -> StepResult:
        """A step whose physics diverged ends the episode with no label and no reward."""
        *result, info = self._finish_step(0.0, False, True)
        return *result, info | {"diverged": True}  # type: ignore[return-value]


def clipped_action(action: Any, size: int, meaning: str) -> np.ndarray:
    command = np.asarray(action)
    if command.dtype.kind not in "iuf" or command.shape != (size,) or not np.isfinite(command).all():
        raise InputError(f"The action must be {size} numbers from -1 to 1: {meaning}. Got {action!r}.")
    return command.astype(float).clip(-1, 1)
