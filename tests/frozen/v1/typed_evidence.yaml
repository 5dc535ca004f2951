credo: 1
kind: evidence
frame: [cold, flu, no, 01]
sources:
  fever:
    masses:
      [cold, flu, 01]: 0.6
      no: 0.1
  culture:
    masses: {01: 2/3, [cold, flu, no, 01]: 1/3}
    discount: 0.1
