# mypy: allow-untyped-defs
"""The friction that drags a gel's surface, and the markers that show it."""

from typing import Any

from poseit_sim.render.gel_shading import Images, Layers, Maps, between_cells
from poseit_sim.render.runtime import Float, Int, Static, array, kernel, share_next_loop, smaller, ti

Loads: Any = array(ti.f32, 1, 5)
Dots: Any = array(ti.f32, 1, 4)
Shifts: Any = array(ti.f32, 2, 2)

_NEWTON_STEPS = 12
# A marker has depth, so a sheared gel shows it drawn out by this share of its displacement.
_SMEAR = 0.16


@kernel
def friction_traction(
    pressure: Maps, loads: Loads, cell_x: Float, cell_y: Float, traction: Layers, parallel: Static
):
    """Share each load, (fx, fy, twist, friction, normal force or 0), among the cells. In pascals.

    The object moves rigidly, in the direction that the load takes on the ellipsoid of the patch's limits.
    A cell follows it until friction x pressure can hold it no longer, so the rim slips before the core.
    """
    rows, columns = pressure.shape[1], pressure.shape[2]
    share_next_loop(parallel)
    for frame in range(pressure.shape[0]):
        load, cell = loads[frame], ti.Vector([cell_x, cell_y])
        total, centre, radius = 1e-9, ti.Vector([0.0, 0.0]), 1e-9
        for i in range(rows):
            for j in range(columns):
                total += pressure[frame, i, j]
                centre += pressure[frame, i, j] * ti.Vector([j, i])
        centre /= total
        for i in range(rows):
            for j in range(columns):
                radius += pressure[frame, i, j] * ((ti.Vector([j, i]) - centre) * cell).norm()
        radius = ti.max(radius / total, cell_x / 4)
        normal = ti.select(load[4] > 0, load[4], total * cell_x * cell_y)
        effort = ti.Vector([load[0], load[1], load[2] / radius])
        share_of_limit = ti.min(effort.norm() / (load[3] * normal + 1e-12), 1.0)
        heading = effort.normalized(1e-12)
        capacity, stiffness = 0.0, 1e-12
        # Until the last loop, `traction` holds each cell's speed.
        for i in range(rows):
            for j in range(columns):
                grip = pressure[frame, i, j]
                speed = _motion(heading, (ti.Vector([j, i]) - centre) * cell / radius).norm() * (grip > 0)
                traction[frame, 0, i, j] = speed
                capacity += grip * speed
                stiffness += speed * speed
        # The work is concave in the travel, so Newton's method rises to the answer.
        travel = ti.select(share_of_limit < 1, share_of_limit * capacity / stiffness, 1e20)
        for _ in range(_NEWTON_STEPS * (share_of_limit < 1)):
            work, stuck = 0.0, 1e-3
            for i in range(rows):
                for j in range(columns):
                    speed, grip = traction[frame, 0, i, j], pressure[frame, i, j]
                    work += smaller(travel * speed, grip) * speed
                    stuck += ti.select(travel * speed < grip, speed * speed, 0.0)
            if work >= 0.999 * share_of_limit * capacity:
                break
            travel += (share_of_limit * capacity - work) / stuck
        for i in range(rows):
            for j in range(columns):
                held = ti.min(travel, pressure[frame, i, j] / (traction[frame, 0, i, j] + 1e-6))
                pull = load[3] * held * _motion(heading, (ti.Vector([j, i]) - centre) * cell / radius)
                traction[frame, 0, i, j], traction[frame, 1, i, j] = pull.x, pull.y


@ti.func
def _motion(heading, arm):
    return heading.xy + heading.z * ti.Vector([-arm.y, arm.x])


@kernel
def draw_markers(
    flow: Layers,
    dots: Dots,
    pixel_x: Float,
    pixel_y: Float,
    blur: Float,
    images: Images,
    shifts: Shifts,
    bands: Int,
    parallel: Static,
):
    """Move each (column, row, radius in metres, opacity) by `flow`, a grid of metres, and darken the images.

    A marker stretches with the gel around it. `shifts` receives the displacements in pixels.
    """
    size = ti.Vector([images.shape[2], images.shape[1]])
    cells = ti.Vector([flow.shape[3], flow.shape[2]])
    share_next_loop(parallel)
    for task in range(images.shape[0] * bands):
        frame, band = task // bands, task % bands
        top, bottom = band * size.y // bands, (band + 1) * size.y // bands
        pixel = ti.Vector([pixel_x, pixel_y])
        softness = ti.max(blur, pixel.max())
        for k in range(dots.shape[0]):
            rest, radius, opacity = dots[k].xy, dots[k].z, dots[k].w
            j, right = between_cells((rest.x + 0.5) * cells.x / size.x, cells.x)
            i, down = between_cells((rest.y + 0.5) * cells.y / size.y, cells.y)
            moved, strain = ti.Vector([0.0, 0.0]), ti.Matrix.identity(ti.f32, 2)
            for a in range(2):
                near, along = flow[frame, a, i, j], flow[frame, a, i, j + 1] - flow[frame, a, i, j]
                below = flow[frame, a, i + 1, j] - near
                bend = flow[frame, a, i + 1, j + 1] - near - along - below
                moved[a] = near + right * along + down * (below + right * bend)
                gradient = ti.Vector([along + down * bend, below + right * bend]) * cells / (size * pixel)
                strain[a, :] += ti.math.clamp(gradient, -0.7, 0.7)
            if band == 0:
                shifts[frame, k] = moved / pixel
            centre = rest + moved / pixel
            ellipse = radius**2 * strain @ strain.transpose() + _SMEAR**2 * moved.outer_product(moved)
            ellipse += ti.Matrix.identity(ti.f32, 2) * (0.2 * radius) ** 2
            form = (ellipse / radius**2).inverse()
            reach = ti.sqrt(ti.Vector([ellipse[0, 0], ellipse[1, 1]])) * (1 + softness / 2 / radius) / pixel
            low, high = ti.ceil(centre - reach, ti.i32), ti.floor(centre + reach, ti.i32) + 1
            for row in range(ti.max(low.y, top), ti.min(high.y, bottom)):
                for column in range(ti.max(low.x, 0), ti.min(high.x, size.x)):
                    offset = (ti.Vector([column, row]) - centre) * pixel
                    cover = (radius - ti.sqrt(offset.dot(form @ offset))) * (1 / softness) + 0.5
                    if cover > 0:
                        kept = ti.i32(256.5 - 256 * opacity * smaller(cover, 1.0))
                        lit = ti.cast(images[frame, row, column], ti.i32)
                        images[frame, row, column] = ti.cast((lit * kept + 128) >> 8, ti.u8)
