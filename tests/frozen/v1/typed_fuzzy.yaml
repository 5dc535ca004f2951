credo: 1
kind: fuzzy system
conjunction: minimum
disjunction: maximum
implication: product
aggregation: maximum
inputs:
  heat:
    range: [0, 40]
    outside: refuse
    terms:
      cool: {ramp: [30, 10]}
      warm: {ramp: [10, 30]}
  damp:
    range: [0, 10]
    outside: extend
    terms:
      dry: {z_curve: [2, 8]}
      wet: {s_curve: [2, 8]}
  shape:
    terms:
      a: {triangle: [0, 2, 9], height: 0.5}
      b: {trapezoid: [0, 4, 5, 9]}
      c: {rectangle: [1, 4]}
      d: {singleton: [3]}
      e: {points: [[0, 0.1], [4, 1], [9, 0.3]]}
      f: {gaussian: [4, 2]}
      g: {gaussian_pair: [4, 2, 5, 1]}
      h: {bell: [4, 2, 3]}
      i: {sigmoid: [4, 2]}
      j: {sigmoid_product: [2, 2, 7, -1]}
      k: {sigmoid_difference: [2, 2, 7, 1]}
      l: {sigmoid_distance: [7, 1, 2, 2]}
      m: {pi_curve: [0, 4, 5, 9]}
      n: {cosine: [4, 8]}
      o: {spike: [4, 8]}
      p: {concave: [2, 8]}
      q: {very: {ramp: [0, 9]}}
      r: {union: [{ramp: [0, 9]}, {ramp: [5, 0]}]}
      s: {intersection: [{ramp: [0, 9]}, {ramp: [8, 0]}], by: product}
outputs:
  fan:
    range: [0, 100]
    defuzzifier: bisector
    implication: minimum
    default: 0
    terms:
      slow: {triangle: [0, 20, 50]}
      fast: {gaussian: [80, 10]}
  power use:
    range: [0, 90]
    outside: clamp
    aggregation: sum
    default: 1
    terms: {low: 20, high: 3 * heat + sqrt(damp)}
rules:
  - if heat is very warm or not (damp is dry and shape is somewhat f) then fan is fast with 0.8
  - rows: heat
    columns: damp
    then: fan
    matrix: {cool: [slow, "-"], warm: {dry: slow, wet: fast}}
  - conjunction: product
    rules:
      - if heat is cool and shape is any then power use is low
      - if fan is fast and heat is warm then power use is high
