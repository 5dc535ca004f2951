"""Looking up the entries of many tables for many cases, as cross-validation does over and over.

`cells[variable, case]` is the case's place in that variable's table. Unsigned indices spare Numba
the check for negative ones.
"""

import numpy as np

from credo.arrays import Floats, Integers
from credo.kernels.policy import kernel


@kernel("void(f8[:,::1], f8[:,:,:,::1], i4[:,::1], i8[::1], i8[::1])")
def add_entries(
    sums: Floats, tables: Floats, cells: Integers, variables: Integers, versions: Integers
) -> None:
    """To sums[case], add tables[k, cell, version] for the case's cell of each variable k."""
    for k in range(len(variables)):
        own = cells[variables[k]]
        for case in range(len(own)):
            cell, version = np.uint64(own[case]), np.uint64(versions[case])
            for column in range(sums.shape[1]):
                sums[case, column] += tables[k, cell, version, column]


@kernel("void(f8[:,:,::1], f8[:,::1], i4[:,::1], i8[::1])")
def add_shares(sums: Floats, shares: Floats, cells: Integers, variables: Integers) -> None:
    """Add shares[case] to sums[k, cell], for the case's cell of each variable k."""
    for k in range(len(variables)):
        own = cells[variables[k]]
        for case in range(len(own)):
            cell = np.uint64(own[case])
            for column in range(shares.shape[1]):
                sums[k, cell, column] += shares[case, column]


@kernel("void(f8[:,:,:,::1], f8[:,::1], i4[::1], i8[::1], i8[::1], f8[:,::1], f8[:,::1])")
def option_totals(
    options: Floats,
    odds: Floats,
    cells: Integers,
    versions: Integers,
    causes: Integers,
    totals: Floats,
    own: Floats,
) -> None:
    """For each option and case: the sum of entries times odds[cause, case], and its own entry."""
    for case in range(len(cells)):
        cell, version = np.uint64(cells[case]), np.uint64(versions[case])
        for option in range(len(options)):
            total = 0.0
            for cause in range(len(odds)):
                total += odds[cause, case] * options[option, cell, version, cause]
            totals[option, case] = total
            own[option, case] = options[option, cell, version, np.uint64(causes[case])]
