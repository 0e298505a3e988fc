# mypy: allow-untyped-defs
"""The kernel that presses a bed of stiffening springs onto a surface until it carries a force."""

from typing import Any

from poseit_sim.render.runtime import Float, array, kernel, share_next_loop, ti

Gaps: Any = array(ti.f32, 1)
Cells: Any = array(ti.f64, 2)
Sums: Any = array(ti.f64, 1)

SUMS = 10
_FORCE_TOLERANCE = 1e-4
_MOST_ITERATIONS = 100
_FAR = 1e6


@ti.pyfunc
def spring_pressure(depth, stiffness, stiffening_depth):
    """Pascals at a depth of zero or more. It also takes arrays."""
    return stiffness * depth * (1 + (depth / stiffening_depth) ** 2)


@kernel
def press_springs(
    distances: Gaps, cells: Cells, stiffness: Float, stiffening: Float, wanted: Float, least: Float, out: Sums
):
    """Finds the advance at which the pressures sum to `wanted`.

    A row of `cells` is x, y, the dome's sag, and three weights on the stored energy. `out` gets the advance,
    the centre of pressure, the mean distances from it (radial, along x and y, each at least `least`), the
    number of touching cells, and the three weighted energies. Give it zeros, which stay if nothing is there.
    """
    share_next_loop(False)
    for _ in range(1):
        advance = ti.f64(_FAR)
        for cell in range(cells.shape[0]):
            if distances[cell] + cells[cell, 2] < advance:
                advance = distances[cell] + cells[cell, 2]
        if advance < _FAR:
            # The sum is convex and rising, so Newton's method converges from any start that touches.
            advance += stiffening
            sums = ti.Vector.zero(ti.f64, 4)
            for _iteration in range(_MOST_ITERATIONS):
                sums.fill(0)
                for cell in range(cells.shape[0]):
                    depth = advance - distances[cell] - cells[cell, 2]
                    if depth > 0:
                        pressure = spring_pressure(depth, stiffness, stiffening)
                        slope = stiffness * (1 + 3 * (depth / stiffening) ** 2)
                        sums += (pressure, pressure * cells[cell, 0], pressure * cells[cell, 1], slope)
                if abs(sums[0] - wanted) < _FORCE_TOLERANCE * wanted:
                    break
                advance -= (sums[0] - wanted) / sums[3]
            out[0], out[1], out[2] = advance, sums[1] / sums[0], sums[2] / sums[0]
            for cell in range(cells.shape[0]):
                depth = advance - distances[cell] - cells[cell, 2]
                if depth > 0:
                    share = spring_pressure(depth, stiffness, stiffening) / sums[0]
                    dx = ti.max(abs(cells[cell, 0] - out[1]), least)
                    dy = ti.max(abs(cells[cell, 1] - out[2]), least)
                    # Taichi would make each += on an array atomic.
                    out[3] = out[3] + share * ti.sqrt(dx * dx + dy * dy)
                    out[4] = out[4] + share * dx
                    out[5] = out[5] + share * dy
                    out[6] = out[6] + 1
                    energy = stiffness * depth**2 * (0.5 + 0.25 * (depth / stiffening) ** 2)
                    for axis in ti.static(range(3)):
                        out[7 + axis] = out[7 + axis] + energy * cells[cell, 3 + axis]
