"""The memory of one environment over many resets: `python benchmarks/memory.py [ENV_ID] [--resets 5000]`."""

import resource

import click
import gymnasium as gym

REPORTS = 10
RESETS_A_STEP = 10


@click.command()
@click.argument("env_id", default="PoseIt-Hold-v0")
@click.option("--resets", default=5000)
def main(env_id, resets):
    env = gym.make(f"poseit_sim:{env_id}")
    env.action_space.seed(0)
    for done in range(1, resets + 1):
        env.reset(seed=done)
        if done % RESETS_A_STEP == 0:
            env.step(env.action_space.sample())
        if done % max(resets // REPORTS, 1) == 0:
            print(f"{done} resets: a peak of {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
