"""The default model of the stability task."""

import numpy as np

from poseit_sim.models.features import grasp_features, log_torque, resting_wrenches
from poseit_sim.models.gripper import Gripper, unturned_torque
from poseit_sim.models.interface import Readings
from poseit_sim.models.network import FeatureNetwork

_GRIPPER = "gripper"


class StabilityNetwork:
    """The feature network, given the object's load in the pose, which the gripper's weight would swamp.

    The gripper is fitted to the training side's wrenches, and fitted again when fine-tuning on another rig.
    """

    thread_safe = True

    def __init__(self) -> None:
        self._network = FeatureNetwork(self.features)
        self._gripper = Gripper(0.0, np.zeros(3), 0.0)

    def features(self, readings: Readings) -> np.ndarray:
        return np.r_[resting_wrenches(readings), grasp_features(readings)]

    def fit(self, features: np.ndarray, targets: np.ndarray, rng: np.random.Generator) -> None:
        self._gripper = Gripper.fitted(features[:, :6], features[:, 6:12]) or self._gripper
        self._network.fit(self._with_object_load(features), targets, rng)

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._network.predict(self._with_object_load(features))

    def state_dict(self) -> dict[str, np.ndarray]:
        gripper = self._gripper
        return self._network.state_dict() | {_GRIPPER: np.r_[gripper.weight, gripper.moment, gripper.reach]}

    def load_state_dict(self, state: dict[str, np.ndarray]) -> None:
        weight, *moment, reach = state[_GRIPPER]
        self._gripper = Gripper(weight, np.array(moment), reach)
        self._network.load_state_dict({name: array for name, array in state.items() if name != _GRIPPER})

    def _with_object_load(self, features: np.ndarray) -> np.ndarray:
        lifted, posed, others = np.split(features, [6, 12], axis=1)
        down, torque = self._gripper.object_load(lifted, posed)
        sizes, log_grip = log_torque(np.c_[torque, np.linalg.norm(torque, axis=1)]), others[:, :1]
        turned = log_torque(torque - unturned_torque(lifted, down))
        since_lift = sizes[:, :2] - log_torque(lifted[:, 3:5])
        return np.c_[others, down, np.abs(down[:, :2]), sizes, sizes - log_grip, turned, since_lift]
