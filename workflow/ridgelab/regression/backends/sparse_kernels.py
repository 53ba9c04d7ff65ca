"""Products with compressed sparse rows: four vectors at a time, in registers, and then the rest."""

from typing import Any

from ridgelab.numerics.jit import kernel


@kernel
def gather(values: Any, columns: Any, starts: Any, vectors: Any, products: Any) -> None:
    """Add XV to the `products`."""
    rows, count = products.shape
    for first in range(0, count - 3, 4):
        for row in range(rows):
            a = b = c = d = 0.0
            for entry in range(starts[row], starts[row + 1]):
                value = values[entry]
                own = vectors[columns[entry], first:]
                a += value * own[0]
                b += value * own[1]
                c += value * own[2]
                d += value * own[3]
            found = products[row, first:]
            found[0] += a
            found[1] += b
            found[2] += c
            found[3] += d
    for vector in range(count - count % 4, count):
        of_vector = vectors[:, vector]
        for row in range(rows):
            total = 0.0
            for entry in range(starts[row], starts[row + 1]):
                total += values[entry] * of_vector[columns[entry]]
            products[row, vector] += total


@kernel
def spread(values: Any, columns: Any, starts: Any, products: Any, total: Any) -> None:
    """Add Xᵀ times the `products` to the `total`."""
    rows, count = products.shape
    for first in range(0, count - 3, 4):
        for row in range(rows):
            found = products[row, first:]
            a, b, c, d = found[0], found[1], found[2], found[3]
            for entry in range(starts[row], starts[row + 1]):
                value = values[entry]
                own = total[columns[entry], first:]
                own[0] += value * a
                own[1] += value * b
                own[2] += value * c
                own[3] += value * d
    for vector in range(count - count % 4, count):
        of_vector = total[:, vector]
        for row in range(rows):
            product = products[row, vector]
            for entry in range(starts[row], starts[row + 1]):
                of_vector[columns[entry]] += values[entry] * product
