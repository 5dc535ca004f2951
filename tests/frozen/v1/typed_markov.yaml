credo: 1
kind: markov network
variables:
  a: [up, down]
  b: [x, y, z]
  alone: [yes, no]
factors:
  - {variables: [b, a], table: {x: [3, 1], y: [1/3, 2], z: {up: 0, down: 1e3}}}
  - {variables: [a], table: [5, 1]}
  - {variables: [], table: 2}
