credo: 1
kind: influence diagram
variables:
  dry: {states: [yes, no], table: [0.3, 0.7]}
  ask: {actions: [yes, no], title: Buy a forecast, position: [10, 20]}
  forecast:
    states: [sun, rain]
    parents: [ask, dry]
    table: {yes: {yes: [0.8, 0.2], no: [0.1, 0.9]}, no: [[0.5, 0.5], [0.5, 0.5]]}
  plan: {actions: [go, stay], observes: [forecast]}
  soaked: {states: [yes, no], formula: plan=go and not dry}
utilities:
  fun:
    comment: In euros.
    parents: [plan, soaked]
    table: {go: {yes: -50, no: 100}, [stay, yes]: 0, [stay, no]: 0}
  fee: {parents: ask, table: [-5, 0]}
  fixed: {table: -0.25}
