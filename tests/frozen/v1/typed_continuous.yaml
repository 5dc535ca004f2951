credo: 1
kind: network
variables:
  ambient:
    title: Outside
    position: [1, 2]
    normal: {mean: 20, sd: 5}
  fault: {states: [none, bearing], table: [0.9, 0.1]}
  running: {states: [on, off], table: [0.8, 0.2]}
  heat:
    unit: °C
    decimal: ","
    thousands: "."
    spellings: {frozen: 0, -999: "?"}
    parents: [fault, ambient, running]
    normal:
      none:
        on: {intercept: 22, slopes: {ambient: 1}, sd: 2}
        off: {intercept: 0, slopes: {ambient: 1}, sd: 0.5}
      [bearing, on]: {intercept: 40, slopes: {ambient: 1.1}, variance: 15}
      [bearing, off]: {intercept: 1, slopes: {ambient: 1}, variance: 1}
  gauge:
    parents: [heat]
    normal: {intercept: 32, slopes: {heat: 1.8}, sd: 0}
