"""The parts of everything.py: its inputs, Credo's jobs, the peers' jobs, and one measurement."""

CHECKED_ROWS, SAMPLES, EXPLAINED, EM_STEPS = 20, 20_000, 9, 1
