credo: 1
kind: network
variables:
  cause:
    title: "The cause: <b>año</b>"
    position: [120, 40.5]
    comment: |
      Two lines,
      as typed.
    submodel: [Orders, Late]
    states: [stock, transport, 01]
    table: [1/3, 1/2, 1/6]
  weight:
    states: ["<2", "[2, 30)", ">=30"]
    cuts: [2, 30]
    unit: kg
    decimal: ","
    thousands: "."
    spellings: {pallet: ">=30", -999: "?"}
    parents: cause
    table:
      stock: {"<2": 0.5, "[2, 30)": 0.3, ">=30": 0.2}
      transport: [10%, 20%, 70%]
      01: [1.23456789012e-7, 0.5, 0.499999876543210988]
  rush: {states: [yes, no], table: uniform, spellings: {urgent: yes}, submodel: Orders}
  late:
    states: [no, yes]
    parents: [cause, rush]
    table:
      [stock, yes]: [0.3, 0.7]
      [stock, no]: [0.1, 0.9]
      transport: [[0.8, 0.2], [0.6, 0.4]]
      01: {yes: no, no: yes}
  call:
    states: [yes, no]
    noisy_or: {late: 0.6, cause: {transport: 1/3}}
    leak: 0.01
  anger:
    states: [none, some, much]
    noisy_max: {late: [0.2, 0.5, 0.3], cause: {stock: [0.5, 0.5, 0]}}
    leak: [0.95, 0.05, 0]
  损坏:
    states: [bad, slight, none]
    noisy_max: {cause: {transport: [0.4, 0.4, 0.2]}}
    lowest: none
  escalate:
    states: [yes, no]
    formula: (call and not rush) or (weight>=30 implies anger!=none)
