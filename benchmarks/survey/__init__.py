"""The parts of everything.py: its inputs, Credo's jobs, the peers' jobs, and one measurement."""

CHECKED_ROWS, SAMPLES, EXPLAINED, EM_STEPS = 20, 20_000, 9, 1
CELLS_BY_ROW = 1_500_000  # The most that an engine which goes row by row is timed on.
