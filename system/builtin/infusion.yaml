# Steps of a minute; concentrations in milligrams a litre, pressure in mmHg. One patient in five clears the drug slowly.
description: Lowering a patient's blood pressure by an infusion, without overshooting
states: [plasma, tissue, pressure]
controls: [dose]
bounds: {dose: [0, 10]}
parameters:
  clearance: 0.16 * lognormal(0, 0.05) * (1 - 0.15 * bernoulli(0.2))
  sensitivity: normal(70, 2.5)
start:
  plasma: 0
  tissue: 0
  pressure: uniform(155, 165)
next:
  plasma: (plasma + 0.1 * dose - clearance * plasma - 0.08 * (plasma - tissue)) * lognormal(0, 0.015)
  tissue: tissue + 0.05 * (plasma - tissue)
  pressure: pressure + 0.3 * (160 - sensitivity * plasma^2 / (4 + plasma^2) - pressure) + 0.7 * student(5)
logging:
  draws:
    aim: uniform(112, 135)
    gain: uniform(0.02, 0.12)
  controls:
    dose: (160 - aim) / 9.5 + gain * (pressure - aim) + normal(0, 0.25)
task:
  start: {plasma: 0, tissue: 0, pressure: 160}
  horizon: 30
  cost:
    running: dose
  constraints:
    - name: pressure
      delta: 0.05
      stay:
        - {box: {pressure: [108, 132]}, steps: [20, 30]}
