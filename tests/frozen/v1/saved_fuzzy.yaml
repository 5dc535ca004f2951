%YAML 1.1
---
credo: 1
kind: fuzzy system
inputs:
  heat:
    range: [0.0, 40.0]
    outside: refuse
    terms:
      cool:
        ramp: [30.0, 10.0]
      warm:
        ramp: [10.0, 30.0]
  damp:
    range: [0.0, 10.0]
    outside: extend
    terms:
      dry:
        z_curve: [2.0, 8.0]
      wet:
        s_curve: [2.0, 8.0]
  shape:
    terms:
      a:
        intersection:
        - points:
          - [0.0, 0.5]
        - triangle: [0.0, 2.0, 9.0]
        by: product
      b:
        trapezoid: [0.0, 4.0, 5.0, 9.0]
      c:
        rectangle: [1.0, 4.0]
      d:
        singleton: [3.0]
      e:
        points:
        - [0.0, 0.1]
        - [4.0, 1.0]
        - [9.0, 0.3]
      f:
        gaussian: [4.0, 2.0]
      g:
        gaussian_pair: [4.0, 2.0, 5.0, 1.0]
      h:
        bell: [4.0, 2.0, 3.0]
      i:
        sigmoid: [4.0, 2.0]
      j:
        sigmoid_product: [2.0, 2.0, 7.0, -1.0]
      k:
        sigmoid_difference: [2.0, 2.0, 7.0, 1.0]
      l:
        sigmoid_distance: [7.0, 1.0, 2.0, 2.0]
      m:
        pi_curve: [0.0, 4.0, 5.0, 9.0]
      n:
        cosine: [4.0, 8.0]
      o:
        spike: [4.0, 8.0]
      p:
        concave: [2.0, 8.0]
      q:
        very:
          ramp: [0.0, 9.0]
      r:
        union:
        - ramp: [0.0, 9.0]
        - ramp: [5.0, 0.0]
        by: maximum
      s:
        intersection:
        - ramp: [0.0, 9.0]
        - ramp: [8.0, 0.0]
        by: product
outputs:
  fan:
    range: [0.0, 100.0]
    terms:
      slow:
        triangle: [0.0, 20.0, 50.0]
      fast:
        gaussian: [80.0, 10.0]
    implication: minimum
    aggregation: maximum
    defuzzifier: bisector
    default: 0.0
  power use:
    range: [0.0, 90.0]
    outside: clamp
    terms: {low: 20.0, high: 3 * heat + sqrt(damp)}
    implication: product
    aggregation: sum
    defuzzifier: weighted_average
    default: 1.0
rules:
- conjunction: minimum
  disjunction: maximum
  rules:
  - if heat is very warm or not (damp is dry and shape is somewhat f) then fan is fast with 0.8
  - if heat is cool and damp is dry then fan is slow
  - if heat is warm and damp is dry then fan is slow
  - if heat is warm and damp is wet then fan is fast
- conjunction: product
  disjunction: probabilistic
  rules:
  - if heat is cool and shape is any then "power use" is low
  - if fan is fast and heat is warm then "power use" is high
...
