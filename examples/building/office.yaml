# Steps of an hour from midnight; degrees Celsius and kilowatts. The walls store heat, and are not logged.
description: An office in the heating season, under a thermostat whose set point changes through the day
states: [room, walls]
hidden: [walls]
controls: [heat]
bounds: {heat: [0, 8]}
exogenous:
  outside: "t == 0 ? 3 : prev(outside) + 0.03 * (5 - prev(outside)) + 0.7 * sin(2 * pi * (t - 3) / 24) + normal(0, 0.4)"
start: {room: 21, walls: 21}
next:
  room: room + 0.25 * heat + 0.2 * (walls - room) + 0.05 * (outside - room) + normal(0, 0.05)
  walls: walls + 0.08 * (room - walls)
logging:
  let:
    target: 21 + 1.5 * sin(t / 7) + sin(t / 2.3)
  controls:
    heat: 0.2 * (target - outside) + 1.2 * (target - room) + normal(0, 0.8)
task:
  horizon: 24
  cost: {running: heat}
