%YAML 1.1
---
credo: 1
kind: influence diagram
variables:
  dry:
    states: ['yes', 'no']
    table: [0.3, 0.7]
  ask:
    title: Buy a forecast
    position: [10.0, 20.0]
    actions: ['yes', 'no']
  forecast:
    states: [sun, rain]
    parents: [ask, dry]
    table:
      'yes':
        'yes': [0.8, 0.2]
        'no': [0.1, 0.9]
      'no':
        'yes': [0.5, 0.5]
        'no': [0.5, 0.5]
  plan:
    actions: [go, stay]
    observes: [forecast]
  soaked:
    states: ['yes', 'no']
    parents: [plan, dry]
    formula: plan=go and not dry
utilities:
  fun:
    comment: In euros.
    parents: [plan, soaked]
    table:
      go: {'yes': -50.0, 'no': 100.0}
      stay: {'yes': 0.0, 'no': 0.0}
  fee:
    parents: [ask]
    table: {'yes': -5.0, 'no': 0.0}
  fixed: {table: -0.25}
...
