"""Counting a set of variables against all the others in one pass, and scoring those families.

BIC and BDeu both have the form term(family) - term(parents), where the term of a set of variables
depends only on its table of counts. So one table scores each of its members as the child.

State 0 is each variable's commonest. Only the other states are counted, and it gets the remainder.
"""

import math

import numpy as np

from credo.arrays import Codes, Floats, Integers
from credo.kernels.policy import helper, kernel

BDEU = -1.0
"""Stands in the place of BIC's penalty for a parameter."""

_MOST_SHARED_ENTRIES = 1 << 21
_ONES = np.uint64(0x0101010101010101)


@kernel("void(i2[:,::1], f8[::1], i8[::1], i8[::1], u4[::1], f8[::1])")
def list_marks(
    codes: Codes, weights: Floats, offsets: Integers, ends: Integers, marks: Integers, sums: Floats
) -> None:
    """List each case's states other than 0 as columns, and sum the weights in each column.

    `ends` starts as the place where each case's list begins. `marks` has one place to spare.
    """
    for case in range(codes.shape[1]):
        end = ends[case]
        for variable in range(codes.shape[0]):
            marks[end] = offsets[variable] + codes[variable, case] - 1
            end += codes[variable, case] > 0
        for mark in marks[ends[case] : end]:
            sums[mark] += weights[case]
        sums[-1] += weights[case]
        ends[case] = end


@kernel("void(i8[::1], u4[::1], u1[:,:,::1])")
def pack_marks(starts: Integers, marks: Integers, packed: Integers) -> None:
    """The first cases' marks as [word, case, byte]. Eight in a row share a place in the bytes."""
    for case in range(packed.shape[1]):
        for mark in marks[starts[case] : starts[case + 1]]:
            packed[mark >> 6, case, mark & 7] |= 1 << (mark >> 3 & 7)


@helper
def _term(counts: Floats, penalty: float, known: Floats) -> float:
    """`known` has n log n for the first whole numbers."""
    total = 0.0
    if penalty == BDEU:
        imagined = 1 / len(counts)
        empty = math.lgamma(imagined)
        for count in counts:
            if count > 0:
                total += math.lgamma(count + imagined) - empty
        return total
    for count in counts:
        whole = int(min(max(count, 0.0), len(known) - 1))
        if whole == count:
            total += known[np.uint64(whole)]
        elif count > 0:
            total += count * math.log(count)
    return total - penalty * len(counts)


@helper
def _term_without(
    counts: Floats, before: int, size: int, spare: Floats, penalty: float, known: Floats
) -> float:
    """The term with one axis summed out. The earlier axes have `before` cells in all."""
    after = len(counts) // (before * size)
    for outer in range(before):
        for inner in range(after):
            total = 0.0
            for state in range(size):
                total += counts[np.uint64((outer * size + state) * after + inner)]
            spare[np.uint64(outer * after + inner)] = total
    return _term(spare[: before * after], penalty, known)


@helper
def _count_bits(
    cells: Integers, weight: float, bits: Integers, cases: Integers, table: Floats
) -> None:
    """Add the first cases, which have one weight and their marks as bits, but for cell 0."""
    ends = np.zeros(len(table) + 1, np.int64)
    for case in range(bits.shape[1]):
        ends[np.uint64(cells[case] + 1)] += 1
    for cell in range(len(table)):
        ends[cell + 1] += ends[cell]
    for case in range(bits.shape[1]):
        cases[np.uint64(ends[np.uint64(cells[case])])] = case
        ends[np.uint64(cells[case])] += 1

    # A word of `lanes` is eight counters of a byte each, so they are emptied after 255 cases.
    lanes = np.zeros(8, np.uint64)
    counters = lanes.view(np.uint8)
    for word in range(len(bits)):
        for cell in range(1, len(table)):
            for first in range(ends[cell - 1], ends[cell], 255):
                a = b = c = d = e = f = g = h = np.uint64(0)
                for place in range(np.uint64(first), np.uint64(min(first + 255, ends[cell]))):
                    own = bits[word, cases[np.uint64(place)]]
                    a += own & _ONES
                    b += own >> np.uint64(1) & _ONES
                    c += own >> np.uint64(2) & _ONES
                    d += own >> np.uint64(3) & _ONES
                    e += own >> np.uint64(4) & _ONES
                    f += own >> np.uint64(5) & _ONES
                    g += own >> np.uint64(6) & _ONES
                    h += own >> np.uint64(7) & _ONES
                lanes[0], lanes[1], lanes[2], lanes[3] = a, b, c, d
                lanes[4], lanes[5], lanes[6], lanes[7] = e, f, g, h
                for mark in range(min(64, table.shape[1] - 1 - 64 * word)):
                    table[cell, np.uint64(64 * word + mark)] += weight * counters[mark]
    for cell in range(1, len(table)):
        table[cell, -1] += weight * (ends[cell] - ends[cell - 1])


@helper
def _count_shared(
    first: int,
    cells: Integers,
    weights: Floats,
    starts: Integers,
    marks: Integers,
    sums: Floats,
    cases: Integers,
    table: Floats,
) -> None:
    """Add the cases from `first` on to table[cell, column], and fill cell 0 with the remainder.

    The last column is for the cell's whole weight.
    """
    found = 0
    for case in range(first, len(cells)):
        cases[np.uint64(found)] = case
        found += cells[case] > 0
    for case in cases[:found]:
        cell, weight = np.uint64(cells[case]), weights[case]
        for place in range(np.uint64(starts[case]), np.uint64(starts[case + 1])):
            table[cell, marks[np.uint64(place)]] += weight
        table[cell, len(sums) - 1] += weight
    for column in range(len(sums)):
        table[0, column] = sums[column]
    for other in range(1, len(table)):
        for column in range(len(sums)):
            table[0, column] -= table[other, column]


@kernel(
    "void(i8[:,::1], i8[::1], i2[:,::1], f8[::1], i8[::1], u4[::1], u8[:,::1], f8[::1], i8[::1],"
    " f8, i8, f8, f8[::1], f8[:,:,::1])"
)
def score_sets(
    sets: Integers,
    sizes: Integers,
    codes: Codes,
    weights: Floats,
    starts: Integers,
    marks: Integers,
    bits: Integers,
    sums: Floats,
    offsets: Integers,
    penalty: float,
    most_cells: int,
    tolerance: float,
    known: Floats,
    scores: Floats,
) -> None:
    """Fill scores[set, other, place], where the family is the set and the other variable.

    The child is the member in that place, or in the last place the other, which may be a member
    too. A score is left alone where the family is too large, or seen to do as well with less.
    """
    length = sets.shape[1]
    cells, cases = np.empty(len(weights), np.int32), np.empty(len(weights), np.uint32)
    family, spare, without = np.empty(most_cells), np.empty(most_cells), np.empty(length)
    for index in range(len(sets)):
        members, count = sets[index], 1
        for case in range(len(cells)):
            cells[case] = 0
        for member in members:
            size, own = np.int32(sizes[member]), codes[member]
            count *= sizes[member]
            for case in range(len(cells)):
                cells[case] = cells[case] * size + own[case]
        is_shared = count * len(sums) <= _MOST_SHARED_ENTRIES
        table = np.zeros((count, len(sums) if is_shared else 1))
        if is_shared:
            _count_bits(cells, weights[0], bits, cases, table)
            _count_shared(bits.shape[1], cells, weights, starts, marks, sums, cases, table)
        else:
            for case in range(len(cells)):
                table[cells[case], 0] += weights[case]

        for cell in range(count):
            family[cell] = table[cell, -1]
        whole, before = _term(family[:count], penalty, known), 1
        for place, member in enumerate(members):
            without[place] = _term_without(
                family[:count], before, sizes[member], spare, penalty, known
            )
            scores[index, member, length] = whole - without[place]
            before *= sizes[member]

        for other, size in enumerate(sizes):
            if count * size > most_cells or scores[index, other, length] > -math.inf:
                continue
            counts = family[: count * size]
            if is_shared:
                for cell in range(count):
                    rest = table[cell, -1]
                    for state in range(1, size):
                        counts[state * count + cell] = table[cell, offsets[other] + state - 1]
                        rest -= counts[state * count + cell]
                    counts[cell] = rest
            else:
                counts[:] = 0
                for case in range(len(cells)):
                    counts[np.uint64(codes[other, case] * count + cells[case])] += weights[case]
            joint, before, needs_all = _term(counts, penalty, known), size, True
            for place, member in enumerate(members):
                score = joint - _term_without(counts, before, sizes[member], spare, penalty, known)
                if score > whole - without[place] + tolerance:
                    scores[index, other, place] = score
                else:
                    needs_all = False
                before *= sizes[member]
            if needs_all:
                scores[index, other, length] = joint - whole
