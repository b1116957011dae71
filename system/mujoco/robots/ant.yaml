# Steps of 0.05 s; metres and radians. Each control is the angle asked of a joint's servo.
# Only the feet and the torso meet the floor. Gusts push the torso.
description: A robot on four legs that runs forward (MuJoCo)
mujoco:
  substeps: 3
  xml: |
    <mujoco model="ant">
      <compiler angle="radian"/>
      <option timestep="0.0166667" tolerance="1e-5"/>
      <size nconmax="8" njmax="48"/>
      <default>
        <joint limited="true" range="-0.9 0.9" armature="0.05" damping="3"/>
        <geom type="capsule" size="0.04" density="400" contype="0" conaffinity="0" solref="0.04 1"/>
        <position kp="40" ctrllimited="true" ctrlrange="-0.7 0.7"/>
        <default class="sole"><geom type="sphere" size="0.05" contype="1"/></default>
      </default>
      <worldbody>
        <geom name="floor" type="plane" size="0 0 1" conaffinity="1"/>
        <body name="torso" pos="0 0 0.41">
          <freejoint/>
          <geom class="sole" size="0.18" density="200"/>
          <body name="fl_thigh" pos="0.15 0.15 0">
            <joint name="fl_hip" axis="0 0 -1"/>
            <geom fromto="0 0 0 0.18 0.18 0"/>
            <body name="fl_shin" pos="0.18 0.18 0">
              <joint name="fl_knee" axis="1 -1 0"/>
              <geom fromto="0 0 0 0.14 0.14 -0.36"/>
              <geom class="sole" pos="0.14 0.14 -0.36"/>
              <site name="fl_foot" pos="0.14 0.14 -0.36"/>
            </body>
          </body>
          <body name="fr_thigh" pos="0.15 -0.15 0">
            <joint name="fr_hip" axis="0 0 1"/>
            <geom fromto="0 0 0 0.18 -0.18 0"/>
            <body name="fr_shin" pos="0.18 -0.18 0">
              <joint name="fr_knee" axis="-1 -1 0"/>
              <geom fromto="0 0 0 0.14 -0.14 -0.36"/>
              <geom class="sole" pos="0.14 -0.14 -0.36"/>
              <site name="fr_foot" pos="0.14 -0.14 -0.36"/>
            </body>
          </body>
          <body name="bl_thigh" pos="-0.15 0.15 0">
            <joint name="bl_hip" axis="0 0 -1"/>
            <geom fromto="0 0 0 -0.18 0.18 0"/>
            <body name="bl_shin" pos="-0.18 0.18 0">
              <joint name="bl_knee" axis="1 1 0"/>
              <geom fromto="0 0 0 -0.14 0.14 -0.36"/>
              <geom class="sole" pos="-0.14 0.14 -0.36"/>
              <site name="bl_foot" pos="-0.14 0.14 -0.36"/>
            </body>
          </body>
          <body name="br_thigh" pos="-0.15 -0.15 0">
            <joint name="br_hip" axis="0 0 1"/>
            <geom fromto="0 0 0 -0.18 -0.18 0"/>
            <body name="br_shin" pos="-0.18 -0.18 0">
              <joint name="br_knee" axis="-1 1 0"/>
              <geom fromto="0 0 0 -0.14 -0.14 -0.36"/>
              <geom class="sole" pos="-0.14 -0.14 -0.36"/>
              <site name="br_foot" pos="-0.14 -0.14 -0.36"/>
            </body>
          </body>
        </body>
      </worldbody>
      <actuator>
        <position name="fl_swing" joint="fl_hip"/> <position name="fl_lift" joint="fl_knee"/>
        <position name="fr_swing" joint="fr_hip"/> <position name="fr_lift" joint="fr_knee"/>
        <position name="bl_swing" joint="bl_hip"/> <position name="bl_lift" joint="bl_knee"/>
        <position name="br_swing" joint="br_hip"/> <position name="br_lift" joint="br_knee"/>
      </actuator>
    </mujoco>
constants: {gusts: 3}
let:
  torso_fx: normal(0, gusts)
  torso_fy: normal(0, gusts)
inputs: [torso_fx, torso_fy]
task:
  horizon: 20
  cost:
    running: >-
      -torso_vx + 0.5 * torso_y^2 + 5 * (torso_qx^2 + torso_qy^2) + torso_qz^2
      + 0.1 * (fl_swing^2 + fl_lift^2 + fr_swing^2 + fr_lift^2 + bl_swing^2 + bl_lift^2 + br_swing^2 + br_lift^2)
  constraints:
    - {name: upright, delta: 0.05, stay: [expr: torso_z > 0.22 && torso_qx^2 + torso_qy^2 < 0.15]}
mpc:
  steps: 100
  horizon: 10
  knots: 4
  samples: 128
  crash: 100
  std: {fl_swing: 0.25, fl_lift: 0.25, fr_swing: 0.25, fr_lift: 0.25, bl_swing: 0.25, bl_lift: 0.25, br_swing: 0.25, br_lift: 0.25}
  success: {expr: "torso_x > 0.5 * 0.05 * t"} # a mean speed of 0.5 m/s
