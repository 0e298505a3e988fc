"""ROS 1 bags and their config folders, as in the raw download."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta, timezone
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from rosbags.rosbag1 import Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from poseit_sim.corpus import Episode
from poseit_sim.corpus.in_hand import JOINT_NAMES
from poseit_sim.frames import transform_points
from real2sim.importers.object_in_hand.stand_in import rig

Message = tuple[int, str, Any]

_DEFINITIONS = {
    "tf2_msgs/msg/TFMessage": "geometry_msgs/TransformStamped[] transforms",
    "sr_robot_msgs/msg/Biotac": "int16 pac0\nint16 pac1\nint16[] pac\nint16 pdc\nint16 tac\nint16 tdc\n"
    "int16[] electrodes",
    "sr_robot_msgs/msg/BiotacAll": "Header header\nBiotac[5] tactiles",
    "tams_biotac/msg/Contact": "Header header\ngeometry_msgs/Point position\ngeometry_msgs/Wrench wrench",
    "tams_biotac/msg/ContactArray": "Contact[] contacts",
}
_FINGERS = ("th", "ff", "mf", "rf", "lf")
_FIRST_BAG = datetime(2022, 8, 14, 15, 3, 39, tzinfo=timezone.utc)
_MILLISECOND = 1_000_000
# Made up: the tracker's two calibrations, and the poses of links whose product alone matters.
_CAMERA_T_TRANSMITTER = rig.placed((-410, 35, 560), (-78, 3, 2))
_SENSOR_T_CLOUD = rig.placed((25, -15, -30), (180, 0, 40))
_BASE_LINK_T_ROLL = rig.placed((50, -190, 900), (30, 10, -40))
_HAND_T_PALM = rig.placed((0, -10, 247), (10, -5, 0))


def write_bags(root: Path, episodes: Iterable[Episode], repository: Path) -> None:
    """One bag for each episode. Touch and tf come three times a frame, and the tracker's frame is its own."""
    for folder, group in rig.object_folders(root, episodes):
        name, config = folder.name, folder / "config"
        cloud_T_mesh = rig.transform_pose(repository, name)
        config.mkdir()
        (config / "camera_transmitter.yaml").write_text(_pose_yaml(_CAMERA_T_TRANSMITTER, "  "))
        (config / f"sensor1_object_{name}.yaml").write_text(_pose_yaml(_SENSOR_T_CLOUD, ""))
        cloud = transform_points(cloud_T_mesh @ rig.MESH_T_SCAN[name], group[0]["object_points"][0])
        trimesh.PointCloud(cloud).export(config / f"merged_cloud_{name}.ply")
        for place, episode in enumerate(group):
            start = _FIRST_BAG + timedelta(minutes=5 * place)
            messages = _messages(
                episode, name, _SENSOR_T_CLOUD @ cloud_T_mesh, int(start.timestamp()) * 10**9
            )
            write_messages(folder / f"{start:%Y-%m-%d-%H-%M-%S}-processed.bag", messages)


def write_static_bag(path: Path) -> None:
    write_messages(path, [(10**18, "/tf_static", _tf(rig.FIXED_LINKS))])


def write_messages(path: Path, messages: Iterable[Message]) -> None:
    """Each message comes with its time in nanoseconds and its topic."""
    connections = {}
    with Writer(path) as writer:
        for time, topic, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=_store())
            writer.write(connections[topic], time, _store().serialize_ros1(message, message.__msgtype__))


def _messages(episode: Episode, name: str, sensor_T_mesh: np.ndarray, start: int) -> Iterator[Message]:
    electrodes, pressure, touching = rig.raw_touch(episode)
    times = [start + round(seconds * 1e9) for seconds in episode["rgb"].times]
    # The first colour image comes before any other topic has reported.
    yield start - 33 * _MILLISECOND, "/camera/color/image_raw", _image(episode, "rgb", 0)
    for frame, time in enumerate(times):
        arm = rig.short_arm(rig.BASE_T_CAMERA @ rig.matrix(episode["camera_T_hand"][frame]))
        hand_tf, arm_tf = _tf(_hand_links(episode["fingertips"][frame])), _tf(_arm_links(arm))
        tactile = _tactile(electrodes[frame], pressure[frame])
        for early in (time - lead * _MILLISECOND for lead in (25, 15, 5)):
            yield early, "/tf", hand_tf
            yield early, "/tf", arm_tf
            yield early, "/hand/rh/tactile_filtered", tactile
            if touching[frame].any():
                yield early + _MILLISECOND, "/hand/rh/contacts", _contacts(touching[frame])
        camera_T_sensor = rig.camera_T_mesh(episode, frame, name) @ np.linalg.inv(sensor_T_mesh)
        tracked = rig.seven(np.linalg.inv(_CAMERA_T_TRANSMITTER) @ camera_T_sensor)
        pose = _make("geometry_msgs/Pose", *_parts(tracked, "Point"))
        early = time - 3 * _MILLISECOND
        yield early, "/pose_array", _make("geometry_msgs/PoseArray", _header(), [pose])
        yield early, "/joint_states", _joints(JOINT_NAMES[::-1], episode["joints"][frame][::-1])
        yield early + 1, "/joint_states", _joints([f"pr2_joint_{k}" for k in range(24)], np.ones(24))
        yield time - _MILLISECOND, "/camera/aligned_depth_to_color/image_raw", _image(episode, "depth", frame)
        yield time, "/camera/color/image_raw", _image(episode, "rgb", frame)


def _arm_links(base_link_T_forearm_roll: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
    return {
        ("base_link", "r_upper_arm_roll_link"): _BASE_LINK_T_ROLL,
        ("r_upper_arm_link", "r_forearm_roll_link"): np.linalg.inv(_BASE_LINK_T_ROLL)
        @ base_link_T_forearm_roll,
    }


def _hand_links(fingertips: np.ndarray) -> dict[tuple[str, str], np.ndarray]:
    links = {("rh_forearm", "rh_palm"): _HAND_T_PALM}
    for finger, tip in zip(_FINGERS, fingertips, strict=True):
        last = "rh_thdistal_J1_dummy" if finger == "th" else f"rh_{finger}_J1_dummy"
        middle_T_last = rig.placed((0, 0, 20), (20, 0, -90 if finger == "th" else 0))
        palm_T_middle = np.linalg.inv(_HAND_T_PALM) @ rig.matrix(tip) @ np.linalg.inv(middle_T_last)
        chain = pairwise(["rh_palm", f"rh_{finger}middle", last])
        links |= dict(zip(chain, (palm_T_middle, middle_T_last), strict=True))
    return links


def _tf(links: dict[tuple[str, str], np.ndarray]) -> Any:
    transforms = []
    for (parent, child), pose in links.items():
        step = _make("geometry_msgs/Transform", *_parts(rig.seven(pose), "Vector3"))
        transforms.append(_make("geometry_msgs/TransformStamped", _header(parent), child, step))
    return _make("tf2_msgs/TFMessage", transforms)


def _tactile(electrodes: np.ndarray, pressure: np.ndarray) -> Any:
    sensors = {
        finger: _make("sr_robot_msgs/Biotac", 0, 0, np.zeros(2, np.int16), pdc, 0, 0, counts.astype(np.int16))
        for finger, counts, pdc in zip(_FINGERS, electrodes, pressure.tolist(), strict=True)
    }
    return _make(
        "sr_robot_msgs/BiotacAll", _header(), [sensors[key] for key in ("ff", "mf", "rf", "lf", "th")]
    )


def _contacts(touching: np.ndarray) -> Any:
    point, zero = _make("geometry_msgs/Point", 0, 0, -0.007), _make("geometry_msgs/Vector3", 0, 0, 0)
    wrench = _make("geometry_msgs/Wrench", zero, zero)
    skins = [f"rh_{finger}_biotac_link" for finger, flag in zip(_FINGERS, touching, strict=True) if flag]
    contacts = [_make("tams_biotac/Contact", _header(skin), point, wrench) for skin in skins]
    return _make("tams_biotac/ContactArray", contacts)


def _joints(names: Iterable[str], angles: np.ndarray) -> Any:
    return _make(
        "sensor_msgs/JointState", _header(), list(names), angles.astype(float), np.zeros(0), np.zeros(0)
    )


def _image(episode: Episode, stream: str, frame: int) -> Any:
    image = rig.whole_frame(episode, stream, frame)
    encoding = "rgb8" if stream == "rgb" else "16UC1"
    data = image.view(np.uint8).ravel()
    return _make("sensor_msgs/Image", _header(), 480, 640, encoding, 0, image.strides[0], data)


def _pose_yaml(a_T_b: np.ndarray, indent: str) -> str:
    values, lines = rig.seven(a_T_b), ["pose:"]
    for part, numbers in ("position", values[:3]), ("orientation", values[3:]):
        lines.append(f"{indent}{part}:")
        lines += [f"{indent}  {axis}: {value}" for axis, value in zip("xyzw", numbers, strict=False)]
    return "\n".join(lines) + "\n"


def _parts(values: list[float], vector: str) -> tuple[Any, Any]:
    return _make(f"geometry_msgs/{vector}", *values[:3]), _make("geometry_msgs/Quaternion", *values[3:])


def _header(frame: str = "") -> Any:
    return _make("std_msgs/Header", 0, _make("builtin_interfaces/Time", 0, 0), frame)


def _make(name: str, *fields: Any) -> Any:
    return _store().types[name.replace("/", "/msg/")](*fields)


@cache
def _store() -> Typestore:
    store = get_typestore(Stores.ROS1_NOETIC)
    for name, text in _DEFINITIONS.items():
        store.register(get_types_from_msg(text, name))
    return store
