"""A window that plays frames at a steady rate."""

import os

import numpy as np

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")

import pygame


class Window:
    def __init__(self, frames_per_second: int) -> None:
        self._frames_per_second = frames_per_second
        self._clock = pygame.time.Clock()

    def show(self, frame: np.ndarray) -> None:
        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        screen = pygame.display.get_surface() or pygame.display.set_mode(picture.get_size())
        pygame.display.set_caption("poseit-sim")
        screen.blit(picture, (0, 0))
        pygame.event.pump()
        self._clock.tick(self._frames_per_second)
        pygame.display.flip()

    def close(self) -> None:
        pygame.display.quit()
