"""Fills the kernel cache, so that the tests' many processes do not each compile the same kernels."""

from poseit_sim.generation import PoseItEpisodes, PoseItSettings
from poseit_sim.render.runtime import set_threads

if __name__ == "__main__":
    for threads in (1, 2):
        set_threads(threads)
        PoseItEpisodes(PoseItSettings("rubikCube", grip_forces=(80,)), 0)(0)
