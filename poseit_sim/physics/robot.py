"""A URDF's kinematics over whole trajectories at once, which PyBullet gives only a sample at a time."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.spatial.transform import Rotation

from poseit_sim.frames import transform
from poseit_sim.physics.inertia import Inertia, cross_matrix


@dataclass(frozen=True, eq=False)
class Joint:
    name: str
    kind: str
    parent: str
    parent_T_joint: np.ndarray
    axis: np.ndarray
    limits: tuple[float, float]

    def parent_T_child(self, positions: np.ndarray) -> np.ndarray:
        """(N, 4, 4) for (N,) radians or metres."""
        generator = np.zeros((4, 4))
        positions = positions[:, None, None]
        if self.kind == "prismatic":
            generator[:3, 3] = self.axis
            return self.parent_T_joint + positions * (self.parent_T_joint @ generator)
        generator[:3, :3] = cross_matrix(self.axis)
        turned = self.parent_T_joint @ generator
        return (
            self.parent_T_joint + np.sin(positions) * turned + (1 - np.cos(positions)) * (turned @ generator)
        )


class Robot:
    """The links of a URDF whose root is fixed at the world's origin. Parents come before their children."""

    def __init__(self, urdf: Path) -> None:
        self.urdf = urdf
        root = ElementTree.parse(urdf).getroot()
        self.joint_above = {
            _child(joint, "child").attrib["link"]: Joint(
                name=joint.attrib["name"],
                kind=joint.attrib["type"],
                parent=_child(joint, "parent").attrib["link"],
                parent_T_joint=_origin(joint),
                axis=_numbers(joint.find("axis"), "xyz"),
                limits=_limits(joint.find("limit")),
            )
            for joint in root.findall("joint")
        }
        self._inertials = {link.attrib["name"]: _child(link, "inertial") for link in root.findall("link")}

    def link_poses(self, positions: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """`world_T_link` as (N, 4, 4) by link name, for (N,) positions by joint name. Others are at zero."""
        count = len(next(iter(positions.values())))
        poses = {next(iter(self._inertials)): np.broadcast_to(np.eye(4), (count, 4, 4))}
        for link, joint in self.joint_above.items():
            moved = joint.name in positions
            parent_T_link = joint.parent_T_child(positions[joint.name]) if moved else joint.parent_T_joint
            poses[link] = poses[joint.parent] @ parent_T_link
        return poses

    def inertia(self, link: str) -> tuple[Inertia, np.ndarray]:
        """A link's inertia, and the pose of its principal frame in the link's."""
        inertial = self._inertials[link]
        moments = [float(_child(inertial, "inertia").attrib[name]) for name in ("ixx", "iyy", "izz")]
        return Inertia(float(_child(inertial, "mass").attrib["value"]), np.array(moments)), _origin(inertial)


def _child(element: ElementTree.Element, tag: str) -> ElementTree.Element:
    return element.findall(tag)[0]


def _numbers(element: ElementTree.Element | None, attribute: str) -> np.ndarray:
    return np.zeros(3) if element is None else np.array(element.get(attribute, "0 0 0").split(), float)


def _limits(limit: ElementTree.Element | None) -> tuple[float, float]:
    return (0.0, 0.0) if limit is None else (float(limit.attrib["lower"]), float(limit.attrib["upper"]))


def _origin(element: ElementTree.Element) -> np.ndarray:
    origin = element.find("origin")
    return transform(_numbers(origin, "xyz"), Rotation.from_euler("xyz", _numbers(origin, "rpy")))
