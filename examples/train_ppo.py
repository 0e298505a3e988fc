"""Train PPO on either environment, and compare it with a random policy on objects that it has not seen.

python examples/train_ppo.py PoseIt-Hold-v0 --steps 20000
python examples/train_ppo.py PoseIt-HoldContinuous-v0 --steps 60000
"""

import tempfile

import click
import gymnasium as gym
import numpy as np
import torch
from matplotlib.figure import Figure
from scipy.stats import sem
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.monitor import load_results
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize


def episode_return(env, act, seed):
    observation, _ = env.reset(seed=seed)
    total, done = 0.0, False
    while not done:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, done = total + reward, terminated or truncated
    return total


@click.command()
@click.argument("env_id")
@click.option("--steps", default=20_000)
@click.option("--test-episodes", default=100)
@click.option("--plot", type=click.File("xb"), help="A new PNG file for the learning curve.")
def main(env_id, steps, test_episodes, plot):
    torch.set_num_threads(1)

    def make(objects="procedural"):
        return gym.make(f"poseit_sim:{env_id}", objects=objects, sensors=["wrench"])

    with tempfile.TemporaryDirectory() as logs:
        envs = make_vec_env(make, 2, seed=0, monitor_dir=logs, vec_env_cls=SubprocVecEnv)
        boxes = [key for key, space in envs.observation_space.items() if isinstance(space, gym.spaces.Box)]
        envs = VecNormalize(envs, norm_obs_keys=boxes)
        model = PPO("MultiInputPolicy", envs, n_steps=512, learning_rate=1e-3, seed=0).learn(steps)
        envs.close()
        history = load_results(logs)

    env = make("poseit")
    env.action_space.seed(0)
    policies = {
        "random": lambda _: env.action_space.sample(),
        "PPO": lambda observation: model.predict(envs.normalize_obs(observation), deterministic=True)[0],
    }
    returns = {
        name: [episode_return(env, act, seed) for seed in range(test_episodes)]
        for name, act in policies.items()
    }
    for name, values in returns.items():
        print(f"{name}: {np.mean(values):.2f} +- {1.96 * sem(values):.2f} (simulated, unseen objects, 95%)")
    if plot:
        axes = Figure(figsize=(5.5, 3.2), layout="constrained").subplots()
        axes.plot(
            history["l"].cumsum(),
            history["r"].rolling(max(len(history) // 20, 1)).mean(),
            label="PPO, in training",
        )
        axes.axhline(
            np.mean(returns["random"]), color="grey", linestyle="--", label="random, on test objects"
        )
        axes.set(title=f"{env_id} (simulated)", xlabel="steps", ylabel="return")
        axes.legend()
        axes.figure.savefig(plot, format="png")


if __name__ == "__main__":
    main()
