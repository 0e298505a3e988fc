# mypy: allow-untyped-defs
"""The per-pixel work of a gel image. Everything smooth arrives on a coarse grid and is interpolated here.

The grid's layers are the drape (the height in metres to which the gel sinks around a contact), its slopes
along x and y, and the red, green and blue that shadows add. The gel's surface is the object's where that
reaches deeper than the drape. Its colour is the background plus a weighted sum of TERMS terms.
"""

from typing import Any

from poseit_sim.render.runtime import Float, Int, Static, array, kernel, larger, share_next_loop, smaller, ti

GRID = ROWS, COLUMNS = 60, 80
TERMS = 10
DEPTH_TERM = 9
LAYERS = 6
WIDEST_STRIP = 32
# Flags of a cell of the coarse grid, which has half the rows and columns of the layers.
UNCHANGED, SHADOWED, DRAPED = 0, 1, 2

Maps: Any = array(ti.f32, 3)
Layers: Any = array(ti.f32, 4)
FlatLayers: Any = array(ti.f32, 2)
Images: Any = array(ti.u8, 3, 3)
Activity: Any = array(ti.u8, 3)
PackedImage: Any = array(ti.i32, 2)
Weights: Any = array(ti.f32, 3, 2)
Pixels: Any = array(ti.i32, 1, 2)
Samples: Any = array(ti.f32, 1, TERMS + 1)

# The tilt is the slope, scaled to reach 0.7 at this one and never to exceed 1.
_STEEP_SLOPE = 0.6
_HALF_TINT_DEPTH = 0.0005
# The gel parts from the object gradually, over this share of the drape.
_PARTING = 0.4


@kernel
def pool(depth: Maps, cells: Maps, parallel: Static):
    """The mean depth in each cell, counting no touch as 0. A NaN is passed on."""
    height, width, rows, columns = depth.shape[1], depth.shape[2], cells.shape[1], cells.shape[2]
    share_next_loop(parallel)
    for task in range(depth.shape[0] * rows):
        frame, row = task // rows, task % rows
        top, bottom = _span(row, ti.f32(height) / rows)
        for column in range(columns):
            left, right = _span(column, ti.f32(width) / columns)
            total = 0.0
            for y in range(top, bottom):
                part = 0.0
                for x in range(left, right):
                    part += larger(0.0, depth[frame, y, x])
                total += part
            cells[frame, row, column] = total / ((bottom - top) * (right - left))


@ti.func
def _span(cell, pixels_per_cell):
    first = ti.i32(cell * pixels_per_cell + ti.min(0.5, pixels_per_cell / 2))
    return first, ti.max(ti.i32((cell + 1) * pixels_per_cell + 0.5), first + 1)


@ti.func
def between_cells(position, cells):
    """The first of the two cells whose centres surround a position in cells, and the second's share."""
    place = ti.math.clamp(position - 0.5, 0.0, cells - 1.001)
    return ti.i32(place), place - ti.i32(place)


@ti.func
def _terms(around, drape, drape_slope, pixel):
    """A pixel's terms from the 3x3 depths around it, and how far it is out of contact, from 0 to 1."""
    surface = larger(around, drape)
    rise_x = surface[:, 2] - surface[:, 0]
    rise_y = surface[2, :] - surface[0, :]
    rise = ti.Vector([rise_x.sum() + rise_x[1], rise_y.sum() + rise_y[1]])
    free = larger(1 - (surface[1, 1] - drape) / (_PARTING * drape + 1e-7), 0.0)
    slope = rise * (1 / (8 * pixel)) + free * drape_slope
    x, y = slope * (1 / ti.sqrt(_STEEP_SLOPE**2 + slope.dot(slope)))
    xx, xy, yy, sunk = x * x, x * y, y * y, drape / (_HALF_TINT_DEPTH + drape)
    return ti.Vector([x, y, xx, xy, yy, xx * x, xx * y, yy * x, yy * y, sunk]), free


@kernel
def sample_terms(depth: Maps, layers: Layers, pixels: Pixels, pixel_x: Float, pixel_y: Float, out: Samples):
    """What `shade` weighs at some (row, column) of the first frame: the terms, then the shadows' share."""
    share_next_loop(False)
    for k in range(pixels.shape[0]):
        row, column = pixels[k]
        i, down = between_cells((row + 0.5) * layers.shape[2] / depth.shape[1], layers.shape[2])
        j, right = between_cells((column + 0.5) * layers.shape[3] / depth.shape[2], layers.shape[3])
        smooth, around = ti.Vector.zero(ti.f32, 3), ti.Matrix.zero(ti.f32, 3, 3)
        for a in range(3):
            upper = ti.math.mix(layers[0, a, i, j], layers[0, a, i, j + 1], right)
            lower = ti.math.mix(layers[0, a, i + 1, j], layers[0, a, i + 1, j + 1], right)
            smooth[a] = ti.math.mix(upper, lower, down)
            for b in range(3):
                y = ti.math.clamp(row + a - 1, 0, depth.shape[1] - 1)
                around[a, b] = depth[0, y, ti.math.clamp(column + b - 1, 0, depth.shape[2] - 1)]
        terms, free = _terms(around, smooth[0], smooth[1:], ti.Vector([pixel_x, pixel_y]))
        out[k][:TERMS] = terms
        out[k][TERMS] = free


@kernel
def shade(
    depth: Maps,
    layers: FlatLayers,
    activity: Activity,
    weights: Weights,
    background: PackedImage,
    pixel_x: Float,
    pixel_y: Float,
    strip: Int,
    bands: Int,
    images: Images,
    parallel: Static,
):
    """Repaint the parts of `images`, which hold the background, that `activity` marks.

    `weights[i, s]` holds the terms' weights between grid rows i and i + 1, at the first column of strip s
    and as their change per column. The loops over a strip write only to local arrays: LLVM vectorises no
    loop that writes to an argument.
    """
    height, width, strips = depth.shape[1], depth.shape[2], weights.shape[1]
    share_next_loop(parallel)
    for task in range(depth.shape[0] * bands * strips):
        frame, band, s = task // (bands * strips), task // strips % bands, task % strips
        first, count = s * strip, ti.min(strip, width - s * strip, WIDEST_STRIP)
        cell, right = ti.Vector.zero(ti.i32, WIDEST_STRIP), ti.Vector.zero(ti.f32, WIDEST_STRIP)
        for k in range(count):
            cell[k], right[k] = between_cells((first + k + 0.5) * COLUMNS / width, COLUMNS)
        edges = ti.Matrix.zero(ti.f32, 2 * LAYERS, WIDEST_STRIP)
        weight = ti.Matrix.zero(ti.f32, 3 * TERMS, WIDEST_STRIP)
        lines = ti.Matrix.zero(ti.f32, 3, WIDEST_STRIP + 2)
        change = ti.Matrix.zero(ti.f32, 4, WIDEST_STRIP)
        packed = ti.Vector.zero(ti.i32, WIDEST_STRIP)
        # Were it known to be 1, LLVM would carry neighbours from turn to turn, and then not vectorise.
        one = ti.math.clamp(bands, 0, 1)
        known, loaded, state = -1, -1, UNCHANGED
        for row in range(band * height // bands, (band + 1) * height // bands):
            i, down = between_cells((row + 0.5) * ROWS / height, ROWS)
            if i != known:
                known, state = i, UNCHANGED
                for j in range(cell[0] >> 1, ((cell[count - 1] + 1) >> 1) + 1):
                    state |= ti.i32(activity[frame, i >> 1, j] | activity[frame, (i + 1) >> 1, j])
                if state != UNCHANGED:
                    # Grid rows take turns in the two halves of `edges`, so each is interpolated once.
                    for edge in range(ti.max(i, loaded + 1), i + 2):
                        for a in range(LAYERS):
                            start = (a * ROWS + edge) * COLUMNS
                            for k in range(count):
                                left = layers[frame, start + cell[k]]
                                rise = layers[frame, start + cell[k] + 1] - left
                                edges[(edge & 1) * LAYERS + a, k] = left + right[k] * rise
                    loaded = i + 1
                if state & DRAPED:
                    for term in range(3 * TERMS):
                        base, rate = weights[i, s, term]
                        for k in range(WIDEST_STRIP):
                            weight[term, k] = base + rate * k
            odd = ti.select(i & 1, 1 - down, down)
            if state & DRAPED:
                for a in range(3):
                    y = ti.math.clamp(row + a - 1, 0, height - 1)
                    lines[a, 0] = depth[frame, y, ti.max(first - 1, 0)]
                    lines[a, count + 1] = depth[frame, y, ti.min(first + count, width - 1)]
                    for k in range(count):
                        lines[a, k + 1] = depth[frame, y, first + k]
                pixel = ti.Vector([pixel_x, pixel_y])
                for k in range(count):
                    around = ti.Matrix([[lines[a, k + b * one] for b in range(3)] for a in range(3)])
                    smooth = _blend(edges, 0, k, odd)
                    terms, free = _terms(around, smooth[0], smooth[1:], pixel)
                    tint = (
                        ti.Matrix([[weight[c * TERMS + t, k] for t in range(TERMS)] for c in range(3)])
                        @ terms
                    )
                    change[0, k], change[1, k], change[2, k], change[3, k] = tint[0], tint[1], tint[2], free
            elif state == SHADOWED:
                for k in range(count):
                    change[0, k], change[1, k], change[2, k], change[3, k] = 0.0, 0.0, 0.0, 1.0
            if state != UNCHANGED:
                shifts = ti.Vector([0, 8, 16])
                for k in range(count):
                    tint = ti.Vector([change[0, k], change[1, k], change[2, k]])
                    colour = (background[row, first + k] >> shifts) & 255
                    level = colour + tint + change[3, k] * _blend(edges, 3, k, odd) + 0.5
                    level = larger(smaller(level, 255.0), 0.0)
                    packed[k] = (ti.cast(level, ti.i32) << shifts).sum()
                for k in range(count):
                    images[frame, row, first + k] = ti.cast(packed[k] >> shifts, ti.u8)


@ti.func
def _blend(edges: Static, layer: Static, k, odd):
    """Three layers from `layer` on, between the even grid row and the odd one."""
    even = ti.Vector([edges[layer + a, k] for a in range(3)])
    return even + odd * (ti.Vector([edges[LAYERS + layer + a, k] for a in range(3)]) - even)
