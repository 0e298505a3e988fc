"""PoseIt's cycle as a user would assemble it today: PyBullet's contacts and camera, and taxim.

It is handed each episode's grasp, path and convex parts, and loads every shape before it is timed.
"""

from pathlib import Path

import cv2
import numpy as np
import pybullet
from pybullet_utils.bullet_client import BulletClient

ARM_JOINTS = range(6)
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444)
# In metres, but for taxim's depth. The gel's camera stands far back, so that its view is nearly parallel.
GEL_CAMERA_DISTANCE, GEL_NEAR, GEL_FAR = 0.3, 0.285, 0.32
PRESS_DEPTH_MM = 1.0
JAW_SPEED = 0.2
# Physics steps between samples of the joints, and of the object's pose.
JOINT_STRIDE, POSE_STRIDE = 4, 12
# Quicker than 1, 3 or 21.
TAXIM_BATCH = 7


class PlainCycle:
    def __init__(self, scene, taxim):
        self.scene, self.taxim = dict(scene), taxim
        self.plans = [dict(np.load(file)) for file in scene["plans"]]
        # Drawing the object alone, in a world of its own, makes the gel's depth cheap.
        self.world, self.gel_world = BulletClient(pybullet.DIRECT), BulletClient(pybullet.DIRECT)
        self._build_rig()
        self.shapes = [self._load_shapes(plan) for plan in self.plans]

    def __call__(self):
        for number, (plan, shapes) in enumerate(zip(self.plans, self.shapes, strict=True)):
            bodies = self._place(plan, *shapes)
            self._store(Path(str(self.scene["out"])) / str(number), *self._run(plan, *bodies))
            self.world.removeBody(bodies[0])
            self.gel_world.removeBody(bodies[1])

    def _build_rig(self):
        world, scene = self.world, self.scene
        world.setGravity(0, 0, -9.81)
        world.setTimeStep(float(scene["time_step"]))
        flags = pybullet.URDF_USE_INERTIA_FROM_FILE
        self.robot = world.loadURDF(str(scene["urdf"]), useFixedBase=True, flags=flags)
        joints = [world.getJointInfo(self.robot, index) for index in range(world.getNumJoints(self.robot))]
        self.link = {joint[12].decode(): joint[0] for joint in joints}
        self.efforts = [joints[index][10] for index in ARM_JOINTS]
        self.jaws = self.link["gel_finger"], self.link["plain_finger"]
        ends = self.robot, self.jaws[0], self.robot, self.jaws[1]
        gear = world.createConstraint(*ends, pybullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0))
        world.changeConstraint(gear, gearRatio=-1, erp=0.2, maxForce=200)
        world.enableJointForceTorqueSensor(self.robot, self.link["gripper"])
        for centre, size in scene["boxes"]:
            shape = world.createCollisionShape(pybullet.GEOM_BOX, halfExtents=size / 2)
            look = world.createVisualShape(pybullet.GEOM_BOX, halfExtents=size / 2)
            world.createMultiBody(0, shape, look, centre, useMaximalCoordinates=True)

    def _load_shapes(self, plan):
        look = {"shapeType": pybullet.GEOM_MESH, "fileName": str(plan["mesh"]), "rgbaColor": plan["colour"]}
        parts = self.world.createCollisionShape(pybullet.GEOM_MESH, fileName=str(plan["parts"]))
        return parts, self.world.createVisualShape(**look), self.gel_world.createVisualShape(**look)

    def _place(self, plan, parts, look, gel_look):
        world = self.world
        for joint, position in zip(ARM_JOINTS, plan["joints"][0], strict=True):
            world.resetJointState(self.robot, joint, position)
        for jaw in self.jaws:
            world.resetJointState(self.robot, jaw, plan["opening"] / 2)
            world.changeDynamics(self.robot, jaw, lateralFriction=plan["friction"], spinningFriction=0.002)
        self._drive_jaws(plan["opening"] / 2, plan["grip_force"])
        body = world.createMultiBody(plan["mass"], parts, look, plan["pose"][:3], plan["pose"][3:])
        world.changeDynamics(body, -1, lateralFriction=1.0)
        return body, self.gel_world.createMultiBody(0, -1, gel_look)

    def _drive_jaws(self, position, force):
        for jaw in self.jaws:
            mode = pybullet.POSITION_CONTROL
            self.world.setJointMotorControl2(
                self.robot, jaw, mode, position, force=force / 2, maxVelocity=JAW_SPEED
            )

    def _run(self, plan, body, gel_body):
        # The wrapper's dispatch would cost as much as some of these calls.
        robot, client, filmed = self.robot, self.world._client, set(plan["filmed"].tolist())
        jaw_targets = {int(plan["closing"]): -0.003, int(plan["release"]): plan["opening"] / 2}
        drive = {"forces": self.efforts, "positionGains": [1.0] * 6, "physicsClientId": client}
        wrenches, joints, poses, pictures = [], [], [], []
        heights = [self._gel_heights(body, gel_body)]
        for step, targets in enumerate(plan["joints"].tolist()):
            if step in jaw_targets:
                self._drive_jaws(jaw_targets[step], plan["grip_force"])
            pybullet.setJointMotorControlArray(robot, ARM_JOINTS, pybullet.POSITION_CONTROL, targets, **drive)
            pybullet.stepSimulation(client)
            wrenches.append(pybullet.getJointState(robot, self.link["gripper"], client)[2])
            if step % JOINT_STRIDE == 0:
                states = pybullet.getJointStates(robot, [*ARM_JOINTS, *self.jaws], client)
                joints.append([state[0] for state in states])
            if step % POSE_STRIDE == 0:
                poses.append(np.concatenate(pybullet.getBasePositionAndOrientation(body, client)))
            if step in filmed:
                pictures.append(self._picture())
                heights.append(self._gel_heights(body, gel_body))
        numbers = {"wrench": wrenches, "joints": joints, "object_pose": poses}
        return numbers, {"rgb": pictures, "tactile": self._tactile(np.array(heights))}

    def _picture(self):
        (height, width), scene = self.scene["camera_size"], self.scene
        view = pybullet.computeViewMatrix(scene["eye"], scene["target"], (0, 0, 1))
        lens = pybullet.computeProjectionMatrixFOV(scene["field_of_view"], width / height, 0.01, 10)
        flags = pybullet.ER_NO_SEGMENTATION_MASK
        return self.world.getCameraImage(width, height, view, lens, flags=flags)[2][..., :3]

    def _gel_heights(self, body, gel_body):
        """Millimetres of the object above the gel. A finger is rigid here, so a touch is pressed in."""
        world, (height, width) = self.world, self.scene["tactile_size"]
        self.gel_world.resetBasePositionAndOrientation(gel_body, *world.getBasePositionAndOrientation(body))
        pad, quaternion = world.getLinkState(self.robot, self.jaws[0])[4:6]
        outwards, _, along_tool = np.reshape(pybullet.getMatrixFromQuaternion(quaternion), (3, 3)).T
        view = pybullet.computeViewMatrix(pad - GEL_CAMERA_DISTANCE * outwards, pad, -along_tool)
        degrees = np.degrees(self.scene["pad_height"] / GEL_CAMERA_DISTANCE)
        lens = pybullet.computeProjectionMatrixFOV(degrees, width / height, GEL_NEAR, GEL_FAR)
        flags = pybullet.ER_NO_SEGMENTATION_MASK
        buffer = self.gel_world.getCameraImage(width, height, view, lens, flags=flags)[3]
        distance = GEL_FAR * GEL_NEAR / (GEL_FAR - (GEL_FAR - GEL_NEAR) * buffer)
        if world.getContactPoints(self.robot, body, self.jaws[0]) and buffer.min() < 1:
            return 1000 * (distance - distance.min()) - PRESS_DEPTH_MM
        return 1000 * (distance - GEL_CAMERA_DISTANCE)

    def _tactile(self, heights):
        frames = []
        for batch in self.taxim.convert_height_map(heights).split(TAXIM_BATCH):
            frames.extend(self.taxim.img_to_numpy((255 * self.taxim.render(batch, with_shadow=True)).byte()))
        return frames

    def _store(self, folder, numbers, images):
        folder.mkdir(parents=True, exist_ok=True)
        np.savez(folder / "numbers.npz", **{name: np.float32(values) for name, values in numbers.items()})
        for name, frames in images.items():
            for index, frame in enumerate(frames):
                cv2.imwrite(folder / f"{name}-{index:02}.jpg", cv2.cvtColor(frame, cv2.COLOR_RGB2BGR), JPEG)
