%YAML 1.1
---
credo: 1
kind: markov network
variables:
  a: [up, down]
  b: [x, y, z]
  alone: ['yes', 'no']
factors:
- variables: [b, a]
  table:
    x: [3.0, 1.0]
    y: [1/3, 2.0]
    z: [0.0, 1000.0]
- variables: [a]
  table: [5.0, 1.0]
- variables: []
  table: 2.0
...
