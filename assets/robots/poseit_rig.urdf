<?xml version="1.0"?>
<!-- PoseIt's rig: a UR5e, an OnRobot HEX-E and a Weiss WSG 50-110 with a GelSight finger.
     The arm's kinematics, masses and limits are Universal Robots' published figures, in the controller's base
     frame. The fingers and the 10 mm adapter are estimates from the PoseIt paper's photographs. -->
<robot name="poseit_rig">
  <material name="housing"><color rgba="0.278 0.278 0.278 1"/></material>
  <material name="tube"><color rgba="0.82 0.82 0.82 1"/></material>
  <material name="ring"><color rgba="0.033 0.033 0.033 1"/></material>
  <material name="cap"><color rgba="0.49 0.678 0.8 1"/></material>
  <material name="aluminium"><color rgba="0.68 0.66 0.64 1"/></material>
  <material name="white"><color rgba="0.95 0.95 0.95 1"/></material>
  <material name="print"><color rgba="0.07 0.07 0.08 1"/></material>
  <material name="board"><color rgba="0.15 0.5 0.25 1"/></material>
  <material name="gel"><color rgba="0.6 0.6 0.62 1"/></material>

  <link name="base">
    <inertial><origin xyz="0 0 0.045"/><mass value="4.0"/><inertia ixx="0.0089" iyy="0.0089" izz="0.01125" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.009"/><geometry><cylinder radius="0.075" length="0.018"/></geometry><material name="tube"/></visual>
    <visual><origin xyz="0 0 0.054"/><geometry><cylinder radius="0.062" length="0.072"/></geometry><material name="tube"/></visual>
    <visual><origin xyz="0 0 0.0945"/><geometry><cylinder radius="0.061" length="0.009"/></geometry><material name="ring"/></visual>
    <collision><origin xyz="0 0 0.0475"/><geometry><cylinder radius="0.075" length="0.095"/></geometry></collision>
  </link>
  <joint name="shoulder_pan" type="revolute">
    <parent link="base"/><child link="shoulder"/><origin xyz="0 0 0.1625" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2831853072" upper="6.2831853072" effort="150" velocity="3.1415926536"/>
  </joint>

  <link name="shoulder">
    <inertial><origin xyz="0 -0.00193 -0.02561"/><mass value="3.761"/><inertia ixx="0.010267" iyy="0.010267" izz="0.00666" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.005"/><geometry><cylinder radius="0.06" length="0.118"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 0 0.063"/><geometry><cylinder radius="0.058" length="0.018"/></geometry><material name="cap"/></visual>
    <visual><origin xyz="0 -0.034 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.059" length="0.068"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 -0.072 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.06" length="0.008"/></geometry><material name="ring"/></visual>
    <collision><origin xyz="0 0 0.004"/><geometry><cylinder radius="0.06" length="0.136"/></geometry></collision>
  </link>
  <joint name="shoulder_lift" type="revolute">
    <parent link="shoulder"/><child link="upper_arm"/><origin xyz="0 0 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2831853072" upper="6.2831853072" effort="150" velocity="3.1415926536"/>
  </joint>

  <link name="upper_arm">
    <inertial><origin xyz="-0.2125 0 0.11336"/><mass value="8.058"/><inertia ixx="0.015107" iyy="0.133886" izz="0.133886" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.134"/><geometry><cylinder radius="0.06" length="0.116"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 0 0.201"/><geometry><cylinder radius="0.058" length="0.018"/></geometry><material name="cap"/></visual>
    <visual><origin xyz="-0.0375 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.054" length="0.075"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.079 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.051" length="0.008"/></geometry><material name="ring"/></visual>
    <visual><origin xyz="-0.2125 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.046" length="0.259"/></geometry><material name="tube"/></visual>
    <visual><origin xyz="-0.346 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.051" length="0.008"/></geometry><material name="ring"/></visual>
    <visual><origin xyz="-0.3875 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.054" length="0.075"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.425 0 0.13"/><geometry><cylinder radius="0.06" length="0.124"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.425 0 0.201"/><geometry><cylinder radius="0.058" length="0.018"/></geometry><material name="cap"/></visual>
    <visual><origin xyz="-0.425 0 0.064"/><geometry><cylinder radius="0.059" length="0.008"/></geometry><material name="ring"/></visual>
    <collision><origin xyz="0 0 0.143"/><geometry><cylinder radius="0.06" length="0.134"/></geometry></collision>
    <collision><origin xyz="-0.2125 0 0.138" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.054" length="0.425"/></geometry></collision>
    <collision><origin xyz="-0.425 0 0.136"/><geometry><cylinder radius="0.06" length="0.148"/></geometry></collision>
  </link>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="-0.425 0 0" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-3.1415926536" upper="3.1415926536" effort="150" velocity="3.1415926536"/>
  </joint>

  <link name="forearm">
    <inertial><origin xyz="-0.2422 0 0.0265"/><mass value="2.846"/><inertia ixx="0.004095" iyy="0.031209" izz="0.031209" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.012"/><geometry><cylinder radius="0.057" length="0.096"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.035 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.043" length="0.07"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.0735 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.041" length="0.007"/></geometry><material name="ring"/></visual>
    <visual><origin xyz="-0.2045 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.037" length="0.255"/></geometry><material name="tube"/></visual>
    <visual><origin xyz="-0.3355 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.039" length="0.007"/></geometry><material name="ring"/></visual>
    <visual><origin xyz="-0.3655 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.038" length="0.053"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.3922 0 0.009"/><geometry><cylinder radius="0.039" length="0.088"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="-0.3922 0 -0.042"/><geometry><cylinder radius="0.038" length="0.014"/></geometry><material name="cap"/></visual>
    <visual><origin xyz="-0.3922 0 0.0565"/><geometry><cylinder radius="0.039" length="0.007"/></geometry><material name="ring"/></visual>
    <collision><origin xyz="0 0 0.011"/><geometry><cylinder radius="0.057" length="0.094"/></geometry></collision>
    <collision><origin xyz="-0.196 0 0.007" rpy="0 1.5707963268 0"/><geometry><cylinder radius="0.04" length="0.392"/></geometry></collision>
    <collision><origin xyz="-0.3922 0 0.0045"/><geometry><cylinder radius="0.039" length="0.107"/></geometry></collision>
  </link>
  <joint name="wrist_1" type="revolute">
    <parent link="forearm"/><child link="wrist_1"/><origin xyz="-0.3922 0 0.1333" rpy="0 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2831853072" upper="6.2831853072" effort="28" velocity="3.1415926536"/>
  </joint>

  <link name="wrist_1">
    <inertial><origin xyz="0 -0.01634 -0.0018"/><mass value="1.37"/><inertia ixx="0.00256" iyy="0.00256" izz="0.002194" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.037"/><geometry><cylinder radius="0.038" length="0.074"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 -0.0025 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.039" length="0.089"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 0.049 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.038" length="0.014"/></geometry><material name="cap"/></visual>
    <visual><origin xyz="0 -0.0505 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.039" length="0.007"/></geometry><material name="ring"/></visual>
    <collision><origin xyz="0 0.002 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.039" length="0.108"/></geometry></collision>
  </link>
  <joint name="wrist_2" type="revolute">
    <parent link="wrist_1"/><child link="wrist_2"/><origin xyz="0 -0.0997 0" rpy="1.5707963268 0 0"/>
    <axis xyz="0 0 1"/><limit lower="-6.2831853072" upper="6.2831853072" effort="28" velocity="3.1415926536"/>
  </joint>

  <link name="wrist_2">
    <inertial><origin xyz="0 0.01634 -0.0018"/><mass value="1.3"/><inertia ixx="0.00256" iyy="0.00256" izz="0.002194" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.023"/><geometry><cylinder radius="0.038" length="0.046"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 0.0015 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.039" length="0.089"/></geometry><material name="housing"/></visual>
    <visual><origin xyz="0 -0.05 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.038" length="0.014"/></geometry><material name="cap"/></visual>
    <visual><origin xyz="0 0.0495 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.039" length="0.007"/></geometry><material name="ring"/></visual>
    <collision><origin xyz="0 -0.002 0" rpy="1.5707963268 0 0"/><geometry><cylinder radius="0.039" length="0.11"/></geometry></collision>
  </link>
  <joint name="wrist_3" type="revolute">
    <parent link="wrist_2"/><child link="wrist_3"/><origin xyz="0 0.0996 0" rpy="1.5707963268 3.1415926536 3.1415926536"/>
    <axis xyz="0 0 1"/><limit lower="-6.2831853072" upper="6.2831853072" effort="28" velocity="3.1415926536"/>
  </joint>

  <link name="wrist_3">
    <inertial><origin xyz="0 0 -0.001159"/><mass value="0.365"/><inertia ixx="9.89e-05" iyy="9.89e-05" izz="0.000132" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.027"/><geometry><cylinder radius="0.038" length="0.038"/></geometry><material name="tube"/></visual>
    <visual><origin xyz="0 0 -0.004"/><geometry><cylinder radius="0.032" length="0.008"/></geometry><material name="aluminium"/></visual>
    <collision><origin xyz="0 0 -0.022"/><geometry><cylinder radius="0.038" length="0.044"/></geometry></collision>
  </link>
  <!-- The link's origin is the sensor's tool face, about which it measures. -->
  <joint name="wrench_sensor_mount" type="fixed">
    <parent link="wrist_3"/><child link="wrench_sensor"/><origin xyz="0 0 0.05" rpy="0 0 0"/>
  </joint>

  <link name="wrench_sensor">
    <inertial><origin xyz="0 0.005 -0.03"/><mass value="0.347"/><inertia ixx="0.000185" iyy="0.000185" izz="0.000225" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.04"/><geometry><cylinder radius="0.036" length="0.02"/></geometry><material name="tube"/></visual>
    <visual><origin xyz="0 0 -0.0265"/><geometry><cylinder radius="0.035" length="0.007"/></geometry><material name="ring"/></visual>
    <visual><origin xyz="0 0 -0.0145"/><geometry><cylinder radius="0.036" length="0.017"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 -0.003"/><geometry><cylinder radius="0.035" length="0.006"/></geometry><material name="ring"/></visual>
    <visual><origin xyz="0 0.0435 -0.039"/><geometry><box size="0.028 0.027 0.018"/></geometry><material name="tube"/></visual>
    <collision><origin xyz="0 0 -0.025"/><geometry><cylinder radius="0.036" length="0.05"/></geometry></collision>
  </link>
  <joint name="gripper_mount" type="fixed">
    <parent link="wrench_sensor"/><child link="gripper"/><origin xyz="0 0 0.01" rpy="0 0 0"/>
  </joint>

  <link name="gripper">
    <inertial><origin xyz="0 0 0.036"/><mass value="1.2"/><inertia ixx="0.00078" iyy="0.00266" izz="0.00238" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.005"/><geometry><cylinder radius="0.032" length="0.01"/></geometry><material name="print"/></visual>
    <visual><origin xyz="0 0 0.03625"/><geometry><box size="0.146 0.05 0.0725"/></geometry><material name="aluminium"/></visual>
    <visual><origin xyz="0 0 0.036"/><geometry><box size="0.06 0.0512 0.06"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0 0 0.036"/><geometry><box size="0.044 0.0524 0.044"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.005 0 0.031"/><geometry><box size="0.014 0.0536 0.014"/></geometry><material name="white"/></visual>
    <visual><origin xyz="0.007 0 0.043"/><geometry><box size="0.01 0.0536 0.01"/></geometry><material name="white"/></visual>
    <collision><origin xyz="0 0 0.03625"/><geometry><box size="0.146 0.05 0.0725"/></geometry></collision>
  </link>
  <!-- The tool frame lies midway between the pads' centres: x closes, z points along the tool. -->
  <joint name="tool_mount" type="fixed">
    <parent link="gripper"/><child link="tool"/><origin xyz="0 0 0.1475" rpy="0 0 0"/>
  </joint>

  <link name="tool">
    <inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <!-- A jaw's position is the distance of its pad's face from the tool's axis. The pads have no collision
       shape, since the soft-contact law gives their forces; the fingers' shapes begin 3 mm behind them. -->
  <joint name="gel_jaw" type="prismatic">
    <parent link="tool"/><child link="gel_finger"/><origin xyz="0 0 0" rpy="0 0 0"/>
    <axis xyz="-1 0 0"/><limit lower="-0.003" upper="0.055" effort="80" velocity="0.21"/>
  </joint>

  <link name="gel_finger">
    <inertial><origin xyz="-0.012 0 -0.032"/><mass value="0.09"/><inertia ixx="6.4e-05" iyy="6e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.013 0 -0.063"/><geometry><box size="0.018 0.03 0.024"/></geometry><material name="aluminium"/></visual>
    <visual><origin xyz="-0.012 0 -0.0335"/><geometry><box size="0.016 0.026 0.035"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.01225 0 -0.002"/><geometry><box size="0.0195 0.03 0.028"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.00125 0 0"/><geometry><box size="0.0025 0.024 0.018"/></geometry><material name="gel"/></visual>
    <visual><origin xyz="-0.0225 0 -0.002"/><geometry><box size="0.001 0.02 0.02"/></geometry><material name="board"/></visual>
    <collision><origin xyz="-0.0125 0 -0.031"/><geometry><box size="0.019 0.03 0.086"/></geometry></collision>
  </link>
  <joint name="plain_jaw" type="prismatic">
    <parent link="tool"/><child link="plain_finger"/><origin xyz="0 0 0" rpy="0 0 3.1415926536"/>
    <axis xyz="-1 0 0"/><limit lower="-0.003" upper="0.055" effort="80" velocity="0.21"/>
  </joint>

  <link name="plain_finger">
    <inertial><origin xyz="-0.012 0 -0.032"/><mass value="0.09"/><inertia ixx="6.4e-05" iyy="6e-05" izz="1e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.013 0 -0.063"/><geometry><box size="0.018 0.03 0.024"/></geometry><material name="aluminium"/></visual>
    <visual><origin xyz="-0.012 0 -0.0335"/><geometry><box size="0.016 0.026 0.035"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.01225 0 -0.002"/><geometry><box size="0.0195 0.03 0.028"/></geometry><material name="print"/></visual>
    <visual><origin xyz="-0.00125 0 0"/><geometry><box size="0.0025 0.024 0.018"/></geometry><material name="gel"/></visual>
    <collision><origin xyz="-0.0125 0 -0.031"/><geometry><box size="0.019 0.03 0.086"/></geometry></collision>
  </link>
</robot>
