"""Walks that gather training examples, and the policies' episodes."""

from functools import cache, partial

import gymnasium as gym
import numpy as np

from benchmarks.policies.feeler import views
from benchmarks.policies.perception import CARRIED, POSES, Perception
from poseit_sim.envs.hold import COMMIT
from poseit_sim.envs.readings import SENSORS
from poseit_sim.errors import DivergedError
from poseit_sim.render.runtime import set_threads

_WALK_MOVES = 2
_OUTCOMES = {"pass": 0, "slip": 1, "drop": 2, "not_present": 2}


@cache
def _env(objects, sensors=SENSORS):
    set_threads(1)
    return gym.make("poseit_sim:PoseIt-Hold-v0", objects=objects, sensors=sensors).unwrapped


def press(objects, seed):
    """An example for the feeler. The object is made light, so that nothing slips and it is quick."""
    env, force = _env(objects, "tactile"), 5 * 16 ** np.random.default_rng(seed).random()
    observation, _ = env.reset(seed=seed, options={"grip_force": force, "mass": 0.002})
    surface = env.cycle.trial.pinch.surface
    return views(observation) | {"hidden": np.log([surface.friction, surface.radius], dtype=np.float32)}


def _outcome(cycle, pose):
    """What going to a pose and committing there would give. The episode itself is left as it is."""
    branch = cycle.branch()
    branch.hold.watch_fall = False
    try:
        if pose + 1 != branch.pose:
            branch.move_to(pose + 1)
        branch.shake()
    except DivergedError:
        return -1
    return _OUTCOMES[branch.labels["shake"]]


def _usage(cycle):
    """The logarithm of the share of the limit surface that the object's weight would take in each pose."""
    surface, trial = cycle.hold.pinch.surface, cycle.trial
    loads = CARRIED @ trial.inertia.load_matrix(cycle.hold.tool_T_object @ trial.object_T_body)[:3]
    return np.log(np.linalg.norm(surface.usage(loads), axis=1).clip(0.2, 3), dtype=np.float32)


def walk(objects, feeler, seed):
    """An example for each state of a random walk, with the outcomes of staying and of two moves."""
    env, rng, perception = _env(objects), np.random.default_rng(seed), Perception(feeler)
    observation, _ = env.reset(seed=seed)
    examples = []
    for moves in range(_WALK_MOVES + 1):
        cycle, pose = env.cycle, int(observation["pose"])
        onward, other = rng.permutation(np.delete(np.arange(POSES), pose))[:2]
        outcomes = np.full(POSES, -1)
        outcomes[[pose, other]] = _outcome(cycle, pose), _outcome(cycle, other)
        if examples:
            examples[-1]["outcomes"][pose] = outcomes[pose]
        examples.append(perception.see(observation) | {"outcomes": outcomes, "hidden": _usage(cycle)})
        if moves == _WALK_MOVES:
            break
        observation, _, dropped, diverged, _ = env.step(onward)
        if dropped or diverged:
            outcomes[onward] = _OUTCOMES["drop"] if dropped else -1
            break
    return examples


def _worth(env, observation, chances):
    """The expected return of going to each pose and committing there."""
    cost = np.full(POSES, env.move_cost if observation["moves_left"][0] else np.inf)
    cost[observation["pose"]] = 0
    return observation["usefulness"] * chances[:, 0] - chances[:, 2] - cost


def _play(env, seed, choose_pose):
    observation, _ = env.reset(seed=seed)
    total, done = 0.0, False
    while not done:
        pose = choose_pose(observation)
        observation, reward, terminated, truncated, _ = env.step(
            COMMIT if pose == observation["pose"] else pose
        )
        total, done = total + reward, terminated or truncated
    return total


def _most_promising(env, model, perception, observation):
    return _worth(env, observation, model.chances(perception.see(observation))).argmax()


def returns(objects, feeler, models, seed):
    """The episode's object, and each policy's return on that very episode."""
    env, rng = _env(objects), np.random.default_rng(seed)
    observation, info = env.reset(seed=seed)
    outcomes = [_outcome(env.cycle, pose) for pose in range(POSES)]
    best, any_pose = _worth(env, observation, np.eye(3)[outcomes]).argmax(), rng.integers(POSES)
    found = {"object": info["object"], "random": _play(env, seed, lambda _: any_pose)}
    for name, model in models.items():
        perception = Perception(feeler if "gel" in model.inputs else None)
        found[name] = _play(env, seed, partial(_most_promising, env, model, perception))
    return found | {"oracle": _play(env, seed, lambda _: best)}
