# A draft problem for r.csv: 120 runs.
# Check the roles, then replace the cost and the goal with your own.

states: [x]
# Controls: they are empty in each run's last row.
controls: [u]

horizon: 2

# Plans start from the mean first state. To change any part of it:
# start: {x: -0.0109}

cost:
  # Control effort, summed over the steps. It may also use states and t.
  running: >-
    u^2

constraints:
  - name: task
    # The most that runs may fail. At 99% confidence, this log cannot support less than 0.0376.
    delta: 0.1
    # A placeholder: end about where the logged runs end.
    reach:
      - box: {x: [-1.1, 3.3]}
    # Regions are box, ball, polygon and expr. They can also hold at every step:
    # stay:
    #   - expr: "x < 3.3"
    # avoid:
    #   - {box: {x: [-1.1, 3.3]}, steps: [1, 1]}
