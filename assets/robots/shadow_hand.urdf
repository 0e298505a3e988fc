<?xml version="1.0"?>
<!-- A right Shadow Dexterous Hand (E3M5) with BioTac tips. Joints, limits and masses are the figures of Shadow's
     sr_description 1.4.0, and the fixed frames those of ObjectInHand's tf_static.bag. Each J1 is locked at 20 degrees;
     its effort stands for the rigid adapter. Shapes are primitives, coloured after the data set's photographs. -->
<robot name="shadow_hand">
  <material name="black"><color rgba="0.07 0.07 0.075 1"/></material>
  <material name="cover"><color rgba="0.16 0.14 0.125 1"/></material>
  <material name="metal"><color rgba="0.5 0.49 0.46 1"/></material>
  <material name="arm"><color rgba="0.75 0.74 0.7 1"/></material>
  <material name="label"><color rgba="0.85 0.84 0.8 1"/></material>
  <material name="board"><color rgba="0.12 0.17 0.14 1"/></material>
  <material name="lamp"><color rgba="0.45 0.7 1 1"/></material>
  <material name="skin"><color rgba="0.42 0.84 0.7 1"/></material>
  <material name="nail"><color rgba="0.86 0.82 0.66 1"/></material>
  <material name="brass"><color rgba="0.5 0.38 0.18 1"/></material>

  <link name="rh_forearm">
    <inertial><origin xyz="0 0 0.09"/><mass value="3.0"/><inertia ixx="0.0138" iyy="0.0138" izz="0.00744" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.072"/><geometry><cylinder radius="0.0675" length="0.12"/></geometry><material name="cover"/></visual>
    <visual><origin xyz="0 0 0.143"/><geometry><cylinder radius="0.063" length="0.024"/></geometry><material name="cover"/></visual>
    <visual><origin xyz="0 0 0.164"/><geometry><cylinder radius="0.056" length="0.02"/></geometry><material name="cover"/></visual>
    <visual><origin xyz="0 0 0.178"/><geometry><cylinder radius="0.047" length="0.012"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 -0.01 0.181" rpy="0 0.7853981634 0"/><geometry><box size="0.062 0.052 0.062"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.006"/><geometry><cylinder radius="0.068" length="0.012"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0 0 -0.12"/><geometry><cylinder radius="0.058" length="0.24"/></geometry><material name="arm"/></visual>
    <visual><origin xyz="0 -0.0658 0.118"/><geometry><box size="0.062 0.004 0.015"/></geometry><material name="label"/></visual>
    <visual><origin xyz="0 0.0668 0.095"/><geometry><box size="0.014 0.002 0.018"/></geometry><material name="label"/></visual>
    <visual><origin xyz="0 -0.01 0.213" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.01" length="0.056"/></geometry><material name="metal"/></visual>
    <collision><origin xyz="0 0 0.0915"/><geometry><cylinder radius="0.0675" length="0.183"/></geometry></collision>
    <collision><origin xyz="0 -0.01 0.181" rpy="0 0.7853981634 0"/><geometry><box size="0.07 0.07 0.07"/></geometry></collision>
  </link>

  <joint name="rh_WRJ2" type="revolute">
    <parent link="rh_forearm"/><child link="rh_wrist"/><origin xyz="0 -0.01 0.21301"/>
    <axis xyz="0 1 0"/><limit lower="-0.5235987756" upper="0.1745329252" effort="10" velocity="2"/>
  </joint>
  <link name="rh_wrist">
    <inertial><origin xyz="0 0 0.029"/><mass value="0.1"/><inertia ixx="3.5e-05" iyy="6.4e-05" izz="4.38e-05" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.0135" length="0.03"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.0025 0 0.014"/><geometry><box size="0.056 0.02 0.014"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.026 0 0.034" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.011" length="0.01"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="-0.026 0 0.022"/><geometry><box size="0.009 0.018 0.022"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.031 0 0.034" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.011" length="0.01"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0.031 0 0.022"/><geometry><box size="0.009 0.018 0.022"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0 0" rpy="1.570796327 0 0"/><geometry><cylinder radius="0.0135" length="0.03"/></geometry></collision>
  </link>

  <joint name="rh_WRJ1" type="revolute">
    <parent link="rh_wrist"/><child link="rh_palm"/><origin xyz="0 0 0.034"/>
    <axis xyz="1 0 0"/><limit lower="-0.6981317008" upper="0.4886921906" effort="30" velocity="2"/>
  </joint>
  <link name="rh_palm">
    <inertial><origin xyz="0 0 0.035"/><mass value="0.3"/><inertia ixx="0.0003581" iyy="0.0005287" izz="0.000191" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.011 0.0085 0.038"/><geometry><box size="0.062 0.007 0.098"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.002 -0.0035 0.038"/><geometry><box size="0.036 0.017 0.098"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.029 -0.0035 0.082"/><geometry><box size="0.026 0.017 0.01"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.0265 -0.001 0.07" rpy="0.200712864 0 0.249582083"/><geometry><box size="0.026 0.014 0.018"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.0315 -0.0085 0.001"/><geometry><box size="0.021 0.027 0.024"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.0125 -0.015 0.009" rpy="0 0 -0.4799655443"/><geometry><box size="0.022 0.005 0.04"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.011 0 0.089"/><geometry><box size="0.018 0.024 0.004"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.03 0 0.009"/><geometry><box size="0.02 0.024 0.04"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.008 0.0135 0.042"/><geometry><box size="0.048 0.003 0.052"/></geometry><material name="board"/></visual>
    <visual><origin xyz="0.014 0.016 0.052"/><geometry><box size="0.014 0.003 0.014"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0.004 0.016 0.03" rpy="0 0.6108652382 0"/><geometry><box size="0.024 0.003 0.005"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="-0.006 0.016 0.038"/><geometry><box size="0.005 0.003 0.005"/></geometry><material name="lamp"/></visual>
    <visual><origin xyz="0.033 0.0125 0.08"/><geometry><box size="0.009 0.002 0.006"/></geometry><material name="label"/></visual>
    <visual><origin xyz="0.011 0.0125 0.08"/><geometry><box size="0.009 0.002 0.006"/></geometry><material name="label"/></visual>
    <visual><origin xyz="-0.011 0.0125 0.08"/><geometry><box size="0.009 0.002 0.006"/></geometry><material name="label"/></visual>
    <collision><origin xyz="0.011 0.0085 0.038"/><geometry><box size="0.062 0.007 0.098"/></geometry></collision>
    <collision><origin xyz="-0.002 -0.0035 0.038"/><geometry><box size="0.036 0.017 0.098"/></geometry></collision>
    <collision><origin xyz="0.029 -0.0035 0.082"/><geometry><box size="0.026 0.017 0.01"/></geometry></collision>
    <collision><origin xyz="0.0265 -0.001 0.07" rpy="0.200712864 0 0.249582083"/><geometry><box size="0.026 0.014 0.018"/></geometry></collision>
    <collision><origin xyz="0.0315 -0.0085 0.001"/><geometry><box size="0.021 0.027 0.024"/></geometry></collision>
    <collision><origin xyz="0.0125 -0.015 0.009" rpy="0 0 -0.4799655443"/><geometry><box size="0.022 0.005 0.04"/></geometry></collision>
    <collision><origin xyz="0.011 0 0.089"/><geometry><box size="0.018 0.024 0.004"/></geometry></collision>
    <collision><origin xyz="-0.03 0 0.009"/><geometry><box size="0.02 0.024 0.04"/></geometry></collision>
  </link>
  <joint name="rh_manipulator_frame" type="fixed"><parent link="rh_palm"/><child link="rh_manipulator"/><origin xyz="0 0 0.05"/></joint>
  <link name="rh_manipulator"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="rh_imu_frame" type="fixed"><parent link="rh_palm"/><child link="rh_imu"/><origin xyz="0.01785 0.00765 0.049125" rpy="1.570796327 0 3.141592654"/></joint>
  <link name="rh_imu"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_FFJ4" type="revolute">
    <parent link="rh_palm"/><child link="rh_ffknuckle"/><origin xyz="0.033 0 0.095"/>
    <axis xyz="0 -1 0"/><limit lower="-0.3490658504" upper="0.3490658504" effort="2" velocity="2"/>
  </joint>
  <link name="rh_ffknuckle">
    <inertial><origin xyz="0 0 0"/><mass value="0.008"/><inertia ixx="2.6e-07" iyy="2.6e-07" izz="3.2e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.009" length="0.012"/></geometry><material name="metal"/></visual>
  </link>

  <joint name="rh_FFJ3" type="revolute">
    <parent link="rh_ffknuckle"/><child link="rh_ffproximal"/><origin xyz="0 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-0.2617993878" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_ffproximal">
    <inertial><origin xyz="0 0 0.0225"/><mass value="0.03"/><inertia ixx="9.8e-06" iyy="1e-05" izz="1.8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.0005 0.024"/><geometry><box size="0.018 0.015 0.042"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.008" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0075" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0025" length="0.02"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0 0.0073 0.012"/><geometry><box size="0.007 0.001 0.005"/></geometry><material name="label"/></visual>
    <collision><origin xyz="0 0 0.0225"/><geometry><capsule radius="0.008" length="0.04"/></geometry></collision>
  </link>

  <joint name="rh_FFJ2" type="revolute">
    <parent link="rh_ffproximal"/><child link="rh_ffmiddle"/><origin xyz="0 0 0.045"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_ffmiddle">
    <inertial><origin xyz="0 0 0.0125"/><mass value="0.017"/><inertia ixx="2.6e-06" iyy="2.7e-06" izz="8.7e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.0015 0.012"/><geometry><box size="0.017 0.016 0.022"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0.011 0.014"/><geometry><box size="0.009 0.005 0.009"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="0 0.001 0.012"/><geometry><capsule radius="0.008" length="0.016"/></geometry></collision>
  </link>
  <joint name="rh_ffdistal_frame" type="fixed"><parent link="rh_ffmiddle"/><child link="rh_ffdistal"/><origin xyz="0 0 0.008"/></joint>
  <link name="rh_ffdistal"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_FFJ1" type="revolute">
    <parent link="rh_ffmiddle"/><child link="rh_ff_J1_dummy"/><origin xyz="0 0 0.02"/>
    <axis xyz="1 0 0"/><limit lower="0.3490658504" upper="0.3490658504" effort="10" velocity="2"/>
  </joint>
  <link name="rh_ff_J1_dummy">
    <inertial><origin xyz="0 0.002 0.022"/><mass value="0.012"/><inertia ixx="9.4e-07" iyy="1.1e-06" izz="5.3e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0004 0.004 0.022"/><geometry><capsule radius="0.007" length="0.02"/></geometry><material name="skin"/></visual>
    <visual><origin xyz="-0.0004 0.01 0.023"/><geometry><box size="0.008 0.003 0.015"/></geometry><material name="nail"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.026"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.02"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.004 0.0065"/><geometry><cylinder radius="0.0076" length="0.015"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0112 0.007"/><geometry><box size="0.007 0.002 0.006"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="-0.0004 0.004 0.02"/><geometry><capsule radius="0.007" length="0.024"/></geometry></collision>
  </link>
  <joint name="rh_fftip_frame" type="fixed"><parent link="rh_ff_J1_dummy"/><child link="rh_fftip"/><origin xyz="0 0.004 0.029"/></joint>
  <link name="rh_fftip"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="rh_ff_biotac_link_frame" type="fixed"><parent link="rh_fftip"/><child link="rh_ff_biotac_link"/><origin xyz="-0.0004 0 0.003" rpy="-1.570796327 -1.570796327 0"/></joint>
  <link name="rh_ff_biotac_link"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_MFJ4" type="revolute">
    <parent link="rh_palm"/><child link="rh_mfknuckle"/><origin xyz="0.011 0 0.099"/>
    <axis xyz="0 -1 0"/><limit lower="-0.3490658504" upper="0.3490658504" effort="2" velocity="2"/>
  </joint>
  <link name="rh_mfknuckle">
    <inertial><origin xyz="0 0 0"/><mass value="0.008"/><inertia ixx="2.6e-07" iyy="2.6e-07" izz="3.2e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.009" length="0.012"/></geometry><material name="metal"/></visual>
  </link>

  <joint name="rh_MFJ3" type="revolute">
    <parent link="rh_mfknuckle"/><child link="rh_mfproximal"/><origin xyz="0 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-0.2617993878" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_mfproximal">
    <inertial><origin xyz="0 0 0.0225"/><mass value="0.03"/><inertia ixx="9.8e-06" iyy="1e-05" izz="1.8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.0005 0.024"/><geometry><box size="0.018 0.015 0.042"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.008" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0075" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0025" length="0.02"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0 0.0073 0.012"/><geometry><box size="0.007 0.001 0.005"/></geometry><material name="label"/></visual>
    <collision><origin xyz="0 0 0.0225"/><geometry><capsule radius="0.008" length="0.04"/></geometry></collision>
  </link>

  <joint name="rh_MFJ2" type="revolute">
    <parent link="rh_mfproximal"/><child link="rh_mfmiddle"/><origin xyz="0 0 0.045"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_mfmiddle">
    <inertial><origin xyz="0 0 0.0125"/><mass value="0.017"/><inertia ixx="2.6e-06" iyy="2.7e-06" izz="8.7e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.0015 0.012"/><geometry><box size="0.017 0.016 0.022"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0.011 0.014"/><geometry><box size="0.009 0.005 0.009"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="0 0.001 0.012"/><geometry><capsule radius="0.008" length="0.016"/></geometry></collision>
  </link>
  <joint name="rh_mfdistal_frame" type="fixed"><parent link="rh_mfmiddle"/><child link="rh_mfdistal"/><origin xyz="0 0 0.008"/></joint>
  <link name="rh_mfdistal"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_MFJ1" type="revolute">
    <parent link="rh_mfmiddle"/><child link="rh_mf_J1_dummy"/><origin xyz="0 0 0.02"/>
    <axis xyz="1 0 0"/><limit lower="0.3490658504" upper="0.3490658504" effort="10" velocity="2"/>
  </joint>
  <link name="rh_mf_J1_dummy">
    <inertial><origin xyz="0 0.002 0.022"/><mass value="0.012"/><inertia ixx="9.4e-07" iyy="1.1e-06" izz="5.3e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0004 0.004 0.022"/><geometry><capsule radius="0.007" length="0.02"/></geometry><material name="skin"/></visual>
    <visual><origin xyz="-0.0004 0.01 0.023"/><geometry><box size="0.008 0.003 0.015"/></geometry><material name="nail"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.026"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.02"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.004 0.0065"/><geometry><cylinder radius="0.0076" length="0.015"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0112 0.007"/><geometry><box size="0.007 0.002 0.006"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="-0.0004 0.004 0.02"/><geometry><capsule radius="0.007" length="0.024"/></geometry></collision>
  </link>
  <joint name="rh_mftip_frame" type="fixed"><parent link="rh_mf_J1_dummy"/><child link="rh_mftip"/><origin xyz="0 0.004 0.029"/></joint>
  <link name="rh_mftip"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="rh_mf_biotac_link_frame" type="fixed"><parent link="rh_mftip"/><child link="rh_mf_biotac_link"/><origin xyz="-0.0004 0 0.003" rpy="-1.570796327 -1.570796327 0"/></joint>
  <link name="rh_mf_biotac_link"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_RFJ4" type="revolute">
    <parent link="rh_palm"/><child link="rh_rfknuckle"/><origin xyz="-0.011 0 0.095"/>
    <axis xyz="0 1 0"/><limit lower="-0.3490658504" upper="0.3490658504" effort="2" velocity="2"/>
  </joint>
  <link name="rh_rfknuckle">
    <inertial><origin xyz="0 0 0"/><mass value="0.008"/><inertia ixx="2.6e-07" iyy="2.6e-07" izz="3.2e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.009" length="0.012"/></geometry><material name="metal"/></visual>
  </link>

  <joint name="rh_RFJ3" type="revolute">
    <parent link="rh_rfknuckle"/><child link="rh_rfproximal"/><origin xyz="0 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-0.2617993878" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_rfproximal">
    <inertial><origin xyz="0 0 0.0225"/><mass value="0.03"/><inertia ixx="9.8e-06" iyy="1e-05" izz="1.8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.0005 0.024"/><geometry><box size="0.018 0.015 0.042"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.008" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0075" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0025" length="0.02"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0 0.0073 0.012"/><geometry><box size="0.007 0.001 0.005"/></geometry><material name="label"/></visual>
    <collision><origin xyz="0 0 0.0225"/><geometry><capsule radius="0.008" length="0.04"/></geometry></collision>
  </link>

  <joint name="rh_RFJ2" type="revolute">
    <parent link="rh_rfproximal"/><child link="rh_rfmiddle"/><origin xyz="0 0 0.045"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_rfmiddle">
    <inertial><origin xyz="0 0 0.0125"/><mass value="0.017"/><inertia ixx="2.6e-06" iyy="2.7e-06" izz="8.7e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.0015 0.012"/><geometry><box size="0.017 0.016 0.022"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0.011 0.014"/><geometry><box size="0.009 0.005 0.009"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="0 0.001 0.012"/><geometry><capsule radius="0.008" length="0.016"/></geometry></collision>
  </link>
  <joint name="rh_rfdistal_frame" type="fixed"><parent link="rh_rfmiddle"/><child link="rh_rfdistal"/><origin xyz="0 0 0.008"/></joint>
  <link name="rh_rfdistal"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_RFJ1" type="revolute">
    <parent link="rh_rfmiddle"/><child link="rh_rf_J1_dummy"/><origin xyz="0 0 0.02"/>
    <axis xyz="1 0 0"/><limit lower="0.3490658504" upper="0.3490658504" effort="10" velocity="2"/>
  </joint>
  <link name="rh_rf_J1_dummy">
    <inertial><origin xyz="0 0.002 0.022"/><mass value="0.012"/><inertia ixx="9.4e-07" iyy="1.1e-06" izz="5.3e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0004 0.004 0.022"/><geometry><capsule radius="0.007" length="0.02"/></geometry><material name="skin"/></visual>
    <visual><origin xyz="-0.0004 0.01 0.023"/><geometry><box size="0.008 0.003 0.015"/></geometry><material name="nail"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.026"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.02"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.004 0.0065"/><geometry><cylinder radius="0.0076" length="0.015"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0112 0.007"/><geometry><box size="0.007 0.002 0.006"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="-0.0004 0.004 0.02"/><geometry><capsule radius="0.007" length="0.024"/></geometry></collision>
  </link>
  <joint name="rh_rftip_frame" type="fixed"><parent link="rh_rf_J1_dummy"/><child link="rh_rftip"/><origin xyz="0 0.004 0.029"/></joint>
  <link name="rh_rftip"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="rh_rf_biotac_link_frame" type="fixed"><parent link="rh_rftip"/><child link="rh_rf_biotac_link"/><origin xyz="-0.0004 0 0.003" rpy="-1.570796327 -1.570796327 0"/></joint>
  <link name="rh_rf_biotac_link"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_LFJ5" type="revolute">
    <parent link="rh_palm"/><child link="rh_lfmetacarpal"/><origin xyz="-0.033 0 0.02071"/>
    <axis xyz="0.573576 0 0.819152"/><limit lower="0" upper="0.7853981634" effort="2" velocity="2"/>
  </joint>
  <link name="rh_lfmetacarpal">
    <inertial><origin xyz="0 0 0.04"/><mass value="0.03"/><inertia ixx="1.45e-05" iyy="1.638e-05" izz="4.27e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.034"/><geometry><box size="0.018 0.022 0.052"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0 0.038"/><geometry><box size="0.018 0.024 0.04"/></geometry></collision>
  </link>

  <joint name="rh_LFJ4" type="revolute">
    <parent link="rh_lfmetacarpal"/><child link="rh_lfknuckle"/><origin xyz="0 0 0.06579"/>
    <axis xyz="0 1 0"/><limit lower="-0.3490658504" upper="0.3490658504" effort="2" velocity="2"/>
  </joint>
  <link name="rh_lfknuckle">
    <inertial><origin xyz="0 0 0"/><mass value="0.008"/><inertia ixx="2.6e-07" iyy="2.6e-07" izz="3.2e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.009" length="0.012"/></geometry><material name="metal"/></visual>
  </link>

  <joint name="rh_LFJ3" type="revolute">
    <parent link="rh_lfknuckle"/><child link="rh_lfproximal"/><origin xyz="0 0 0"/>
    <axis xyz="1 0 0"/><limit lower="-0.2617993878" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_lfproximal">
    <inertial><origin xyz="0 0 0.0225"/><mass value="0.03"/><inertia ixx="9.8e-06" iyy="1e-05" izz="1.8e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 -0.0005 0.024"/><geometry><box size="0.018 0.015 0.042"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.008" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0075" length="0.019"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0 0.045" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.0025" length="0.02"/></geometry><material name="metal"/></visual>
    <visual><origin xyz="0 0.0073 0.012"/><geometry><box size="0.007 0.001 0.005"/></geometry><material name="label"/></visual>
    <collision><origin xyz="0 0 0.0225"/><geometry><capsule radius="0.008" length="0.04"/></geometry></collision>
  </link>

  <joint name="rh_LFJ2" type="revolute">
    <parent link="rh_lfproximal"/><child link="rh_lfmiddle"/><origin xyz="0 0 0.045"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="1.570796327" effort="2" velocity="2"/>
  </joint>
  <link name="rh_lfmiddle">
    <inertial><origin xyz="0 0 0.0125"/><mass value="0.017"/><inertia ixx="2.6e-06" iyy="2.7e-06" izz="8.7e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0.0015 0.012"/><geometry><box size="0.017 0.016 0.022"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0 0.011 0.014"/><geometry><box size="0.009 0.005 0.009"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="0 0.001 0.012"/><geometry><capsule radius="0.008" length="0.016"/></geometry></collision>
  </link>
  <joint name="rh_lfdistal_frame" type="fixed"><parent link="rh_lfmiddle"/><child link="rh_lfdistal"/><origin xyz="0 0 0.008"/></joint>
  <link name="rh_lfdistal"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_LFJ1" type="revolute">
    <parent link="rh_lfmiddle"/><child link="rh_lf_J1_dummy"/><origin xyz="0 0 0.02"/>
    <axis xyz="1 0 0"/><limit lower="0.3490658504" upper="0.3490658504" effort="10" velocity="2"/>
  </joint>
  <link name="rh_lf_J1_dummy">
    <inertial><origin xyz="0 0.002 0.022"/><mass value="0.012"/><inertia ixx="9.4e-07" iyy="1.1e-06" izz="5.3e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0004 0.004 0.022"/><geometry><capsule radius="0.007" length="0.02"/></geometry><material name="skin"/></visual>
    <visual><origin xyz="-0.0004 0.01 0.023"/><geometry><box size="0.008 0.003 0.015"/></geometry><material name="nail"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.026"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0115 0.02"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.004 0.0065"/><geometry><cylinder radius="0.0076" length="0.015"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0112 0.007"/><geometry><box size="0.007 0.002 0.006"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="-0.0004 0.004 0.02"/><geometry><capsule radius="0.007" length="0.024"/></geometry></collision>
  </link>
  <joint name="rh_lftip_frame" type="fixed"><parent link="rh_lf_J1_dummy"/><child link="rh_lftip"/><origin xyz="0 0.004 0.029"/></joint>
  <link name="rh_lftip"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="rh_lf_biotac_link_frame" type="fixed"><parent link="rh_lftip"/><child link="rh_lf_biotac_link"/><origin xyz="-0.0004 0 0.003" rpy="-1.570796327 -1.570796327 0"/></joint>
  <link name="rh_lf_biotac_link"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_THJ5" type="revolute">
    <parent link="rh_palm"/><child link="rh_thbase"/><origin xyz="0.034 -0.00858 0.029" rpy="0 0.7853981634 0"/>
    <axis xyz="0 0 -1"/><limit lower="-1.047197551" upper="1.047197551" effort="5" velocity="4"/>
  </joint>
  <link name="rh_thbase"><inertial><origin xyz="0 0 0"/><mass value="0.01"/><inertia ixx="1.6e-07" iyy="1.6e-07" izz="1.6e-07" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_THJ4" type="revolute">
    <parent link="rh_thbase"/><child link="rh_thproximal"/><origin xyz="0 0 0"/>
    <axis xyz="1 0 0"/><limit lower="0" upper="1.221730476" effort="3" velocity="4"/>
  </joint>
  <link name="rh_thproximal">
    <inertial><origin xyz="0 0 0.019"/><mass value="0.04"/><inertia ixx="1.36e-05" iyy="1.36e-05" izz="3.13e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.018"/><geometry><capsule radius="0.0125" length="0.034"/></geometry><material name="black"/></visual>
    <collision><origin xyz="0 0 0.019"/><geometry><capsule radius="0.012" length="0.034"/></geometry></collision>
  </link>

  <joint name="rh_THJ3" type="revolute">
    <parent link="rh_thproximal"/><child link="rh_thhub"/><origin xyz="0 0 0.038"/>
    <axis xyz="1 0 0"/><limit lower="-0.2094395102" upper="0.2094395102" effort="2" velocity="4"/>
  </joint>
  <link name="rh_thhub">
    <inertial><origin xyz="0 0 0"/><mass value="0.005"/><inertia ixx="1e-06" iyy="1e-06" izz="3e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.570796327 0"/><geometry><cylinder radius="0.004" length="0.026"/></geometry><material name="metal"/></visual>
  </link>

  <joint name="rh_THJ2" type="revolute">
    <parent link="rh_thhub"/><child link="rh_thmiddle"/><origin xyz="0 0 0.01"/>
    <axis xyz="0 -1 0"/><limit lower="-0.6981317008" upper="0.6981317008" effort="2" velocity="2"/>
  </joint>
  <link name="rh_thmiddle">
    <inertial><origin xyz="0 0 0.016"/><mass value="0.02"/><inertia ixx="5.1e-06" iyy="5.1e-06" izz="1.21e-06" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0.001 0 0.009"/><geometry><cylinder radius="0.0105" length="0.026"/></geometry><material name="black"/></visual>
    <visual><origin xyz="0.012 0 0.014"/><geometry><box size="0.005 0.009 0.009"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="0.001 0 0.01"/><geometry><capsule radius="0.0095" length="0.016"/></geometry></collision>
  </link>
  <joint name="rh_thdistal_frame" type="fixed"><parent link="rh_thmiddle"/><child link="rh_thdistal"/><origin xyz="0 0 0.01" rpy="0 0 -1.570796327"/></joint>
  <link name="rh_thdistal"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>

  <joint name="rh_THJ1" type="revolute">
    <parent link="rh_thmiddle"/><child link="rh_thdistal_J1_dummy"/><origin xyz="0 0 0.02" rpy="0 0 -1.570796327"/>
    <axis xyz="1 0 0"/><limit lower="0.3490658504" upper="0.3490658504" effort="10" velocity="2"/>
  </joint>
  <link name="rh_thdistal_J1_dummy">
    <inertial><origin xyz="0 0.002 0.024"/><mass value="0.008"/><inertia ixx="1.1e-06" iyy="1.1e-06" izz="5e-07" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.0004 0.0047 0.024"/><geometry><capsule radius="0.007" length="0.02"/></geometry><material name="skin"/></visual>
    <visual><origin xyz="-0.0004 0.0107 0.025"/><geometry><box size="0.008 0.003 0.015"/></geometry><material name="nail"/></visual>
    <visual><origin xyz="-0.0004 0.0122 0.028"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0122 0.022"/><geometry><box size="0.003 0.001 0.003"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0047 0.0075"/><geometry><cylinder radius="0.0076" length="0.017"/></geometry><material name="black"/></visual>
    <visual><origin xyz="-0.0004 0.0119 0.007"/><geometry><box size="0.007 0.002 0.006"/></geometry><material name="brass"/></visual>
    <collision><origin xyz="-0.0004 0.0047 0.021"/><geometry><capsule radius="0.007" length="0.026"/></geometry></collision>
  </link>
  <joint name="rh_thtip_frame" type="fixed"><parent link="rh_thdistal_J1_dummy"/><child link="rh_thtip"/><origin xyz="0 0.004 0.032"/></joint>
  <link name="rh_thtip"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
  <joint name="rh_th_biotac_link_frame" type="fixed"><parent link="rh_thtip"/><child link="rh_th_biotac_link"/><origin xyz="-0.0004 0.0007 0.002" rpy="-1.570796327 -1.570796327 0"/></joint>
  <link name="rh_th_biotac_link"><inertial><origin xyz="0 0 0"/><mass value="0"/><inertia ixx="0" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial></link>
</robot>
