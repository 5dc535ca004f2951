%YAML 1.1
---
credo: 1
kind: network
variables:
  cause:
    title: 'The cause: <b>año</b>'
    position: [120.0, 40.5]
    comment: "Two lines,\nas typed.\n"
    submodel: [Orders, Late]
    states: [stock, transport, '01']
    table: [1/3, 0.5, 1/6]
  weight:
    states: [<2, '[2, 30)', '>=30']
    cuts: [2.0, 30.0]
    decimal: ','
    thousands: .
    unit: kg
    spellings: {pallet: '>=30', '-999': '?'}
    parents: [cause]
    table:
      stock: [0.5, 0.3, 0.2]
      transport: [0.1, 0.2, 0.7]
      '01': [1.23456789012e-07, 0.5, 0.499999876543211]
  rush:
    submodel: [Orders]
    states: ['yes', 'no']
    spellings: {urgent: 'yes'}
    table: [0.5, 0.5]
  late:
    states: ['no', 'yes']
    parents: [cause, rush]
    table:
      stock:
        'yes': [0.3, 0.7]
        'no': [0.1, 0.9]
      transport:
        'yes': [0.8, 0.2]
        'no': [0.6, 0.4]
      '01':
        'yes': [1.0, 0.0]
        'no': [0.0, 1.0]
  call:
    states: ['yes', 'no']
    parents: [late, cause]
    noisy_or:
      late: 0.6
      cause: {transport: 1/3}
    leak: 0.01
  anger:
    states: [none, some, much]
    parents: [late, cause]
    noisy_max:
      late: [0.2, 0.5, 0.3]
      cause:
        stock: [0.5, 0.5, 0.0]
    leak: [0.95, 0.05, 0.0]
  损坏:
    states: [bad, slight, none]
    parents: [cause]
    noisy_max:
      cause:
        transport: [0.4, 0.4, 0.2]
    lowest: none
  escalate:
    states: ['yes', 'no']
    parents: [call, rush, weight, anger]
    formula: (call and not rush) or (weight>=30 implies anger!=none)
...
