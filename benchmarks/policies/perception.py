"""What a policy makes of its observations. It knows its own robot, and nothing of the object."""

from functools import lru_cache

import cv2
import numpy as np

from poseit_sim.physics.inertia import GRAVITY, cross_matrix, twist_shift
from poseit_sim.rigs import arm
from poseit_sim.rigs.cameras import RigCamera

POSES = len(arm.HOLDING_POSES)
CARRIED = arm.UP_IN_POSES * -GRAVITY[2]
_GRIPPER_LOADS = CARRIED @ arm.GRIPPER_LOAD_MATRIX[:3]
_SENSOR_TO_TOOL = twist_shift(arm.tool_T_sensor[:3, 3])
# Torques are divided by this lever, which makes them comparable with forces.
_LEVER = 0.005


class Perception:
    """The history of one episode. `see` returns arrays by sensor, with a row for each pose to go to."""

    def __init__(self, feeler=None):
        self._feeler, self._loads, self._poses, self._felt = feeler, [], [], []

    def see(self, observation):
        pose, force = int(observation["pose"]), float(observation["grip_force"][0])
        self._poses.append(pose)
        seen = {"blind": self._task(force)}
        if "wrench" in observation:
            load = _GRIPPER_LOADS[0] - _GRIPPER_LOADS[pose] - observation["wrench"] @ _SENSOR_TO_TOOL
            self._loads.append(load)
            width = float(observation["gripper_width"][0])
            present = np.r_[_squashed(load, force), 20 * width, _silhouette(observation["rgb"], pose, width)]
            seen["wrench"] = np.hstack([np.tile(present, (POSES, 1)), self._foreseen_loads(force)])
        if self._feeler:
            self._felt.append(self._feeler.feel(observation))
            seen["gel"] = np.tile(np.r_[self._felt[-1], np.mean(self._felt, axis=0)], (POSES, 1))
        return {name: values.astype(np.float32) for name, values in seen.items()}

    def _task(self, force):
        pose, targets = self._poses[-1], np.eye(POSES)
        shared = np.r_[np.log(force), len(self._poses) == 1, arm.UP_IN_POSES[pose], targets[pose]]
        visited = targets[self._poses].max(axis=0)
        return np.column_stack(
            [np.tile(shared, (POSES, 1)), targets, arm.UP_IN_POSES, targets[pose], visited]
        )

    def _foreseen_loads(self, force):
        """Mass and centre of mass from all readings, the latest counting most, give each pose's load."""
        loads, carried = np.array(self._loads), CARRIED[self._poses]
        mass = max(np.sum(loads[:, :3] * carried) / np.sum(carried**2), 0.005)
        trust = 0.3 ** np.arange(len(loads))[::-1]
        levers = np.vstack(
            [-cross_matrix(each) * weight for each, weight in zip(carried, trust, strict=True)]
        )
        spread = np.linalg.inv(levers.T @ levers + 0.02 * np.eye(3))
        centre = spread @ levers.T @ (loads[:, 3:] * trust[:, None]).ravel() / mass
        foreseen = mass * np.hstack([CARRIED, np.cross(centre, CARRIED)])
        usage = [
            np.linalg.norm(each[:, 1:4] * (1, 1, 1 / _LEVER), axis=1) / force for each in (foreseen, loads)
        ]
        shared = np.r_[np.log(mass / force), np.arcsinh(centre / _LEVER), np.log(spread[2, 2])]
        shared = np.r_[shared, np.log(np.array([usage[1][0], usage[1][-1], usage[1].max()]) + 0.02)]
        return np.column_stack(
            [np.tile(shared, (POSES, 1)), _squashed(foreseen, force), np.log(usage[0] + 0.02)]
        )


def _squashed(loads, force):
    shares = np.arcsinh(4 * loads * np.repeat([1, 1 / _LEVER], 3) / force)
    return np.concatenate([shares, abs(shares)], axis=-1)


def _silhouette(rgb, pose, width):
    """Moments of what differs from the empty-handed robot."""
    empty = _empty_handed(pose, round(width / 0.004), rgb.shape[:2])
    differs = (cv2.absdiff(rgb, empty).max(axis=2) > 25).astype(np.uint8)
    moments = cv2.moments(differs)
    area = moments["m00"] + 1
    tool = _tool_pixel(pose, rgb.shape[:2])
    offset = (np.array([moments["m10"], moments["m01"]]) - moments["m00"] * tool) / area
    return np.r_[
        np.log(area), offset / 5, np.arcsinh([moments[name] / area for name in ("mu20", "mu11", "mu02")])
    ]


@lru_cache(maxsize=512)
def _empty_handed(pose, width_steps, size):
    camera = RigCamera("front", size)
    links = arm.link_poses(arm.HOLDING_POSES[pose + 1][None], np.array([0.004 * width_steps]))
    return camera.render({name: poses[0] for name, poses in links.items()}, []).rgb


@lru_cache
def _tool_pixel(pose, size):
    camera = RigCamera("front", size).camera
    tool = np.linalg.solve(
        camera.world_T_camera, arm.link_poses(arm.HOLDING_POSES[pose + 1][None])["tool"][0, :, 3]
    )
    return (camera.intrinsics @ tool[:3])[:2] / tool[2]
