%YAML 1.1
---
credo: 1
kind: network
variables:
  ambient:
    title: Outside
    position: [1.0, 2.0]
    normal: {mean: 20.0, sd: 5.0}
  fault:
    states: [none, bearing]
    table: [0.9, 0.1]
  running:
    states: ['on', 'off']
    table: [0.8, 0.2]
  heat:
    decimal: ','
    thousands: .
    unit: °C
    spellings: {frozen: 0.0, '-999': '?'}
    parents: [fault, running, ambient]
    normal:
      none:
        'on':
          intercept: 22.0
          slopes: {ambient: 1.0}
          sd: 2.0
        'off':
          intercept: 0.0
          slopes: {ambient: 1.0}
          sd: 0.5
      bearing:
        'on':
          intercept: 40.0
          slopes: {ambient: 1.1}
          variance: 15.0
        'off':
          intercept: 1.0
          slopes: {ambient: 1.0}
          sd: 1.0
  gauge:
    parents: [heat]
    normal:
      intercept: 32.0
      slopes: {heat: 1.8}
      sd: 0.0
...
