# Steps of an hour from midnight; degrees Celsius, kilowatts, and a price per kWh. The walls store heat,
# and are not logged. Heat is dear from 7 to 10 and from 17 to 21, so it pays to warm them beforehand.
description: Heating a house through a day of weather and changing prices
states: [room, walls]
hidden: [walls]
controls: [heat]
bounds: {heat: [0, 8]}
parameters:
  season: uniform(0, 8)
  peak: uniform(0.3, 0.5)
exogenous:
  outside: "t == 0 ? season - 2 : prev(outside) + 0.8 * sin(2 * pi * (t - 3) / 24) + normal(0, 0.3)"
  price: "cos(2 * pi * (t - 8) / 24) > 0.9 || cos(2 * pi * (t - 18.5) / 24) > 0.9 ? peak : 0.15"
start:
  room: uniform(19.5, 21.5)
  walls: room - 1
next:
  room: room + 0.25 * heat + 0.2 * (walls - room) + 0.05 * (outside - room) + normal(0, 0.05)
  walls: walls + 0.08 * (room - walls)
logging:
  draws:
    target: uniform(19, 23)
  controls:
    heat: 0.2 * (target - outside) + 1.2 * (target - room) + normal(0, 0.8)
task:
  preview: 6
  horizon: 24
  rates: {heat: [-3, 3]}
  cost:
    running: price * heat + 0.005 * (heat - prev(heat))^2
  constraints:
    - name: comfort
      delta: 0.05
      stay:
        - box: {room: [19, 24]}
