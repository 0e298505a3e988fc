"""Pictures and films of an episode. Each says whether it is simulated or recorded."""

import io
import tempfile
from pathlib import Path
from typing import Any

import av
import numpy as np
from matplotlib import colormaps, font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image, ImageDraw, ImageFont
from scipy.ndimage import binary_erosion
from scipy.spatial.transform import Rotation

from poseit_sim.corpus.episode import Episode
from poseit_sim.corpus.in_hand import FINGERS, OBJECT
from poseit_sim.errors import InputError

_PICTURE_STREAMS = ("rgb", "side_rgb", "top_rgb", "tactile")
_LABEL_COLOURS = {"pass": "#2a9d4b", "slip": "#d98a00", "drop": "#d43a2f", "not_present": "#808080"}
_SHEET_COLUMNS = 10
_SHEET_INCHES = 15.0
# The codec, frames a second, the codec's options and the container's.
FILM_FORMATS = {
    ".mp4": ("libx264", 25, {"crf": "20", "preset": "veryfast"}, {"movflags": "faststart"}),
    ".webp": ("libwebp_anim", 10, {"quality": "88"}, {"loop": "0"}),
}
_FILM_HEIGHT = 360
_CAPTION_HEIGHT = 48


def contact_sheet(episode: Episode, origin: str, streams: tuple[str, ...] = _PICTURE_STREAMS) -> Figure:
    """Ten frames of each of ``streams`` that the episode has, above its wrench or its fingers' touch."""
    shown = _present(episode, streams)
    shapes = [episode[name][0].shape for name in shown]
    heights = [_SHEET_INCHES / _SHEET_COLUMNS * shape[0] / shape[1] + 0.25 for shape in shapes]
    draw = _draw_wrench if "wrench" in episode else _draw_touch if "pressure" in episode else None
    if draw:
        heights.append(4.0)
    figure = Figure(figsize=(_SHEET_INCHES, sum(heights) + 0.7), layout="constrained")
    labels = ", ".join(f"{phase}: {label}" for phase, label in episode.labels.items())
    figure.suptitle(f"{_title(episode, origin)}\n{labels}", parse_math=False)
    panels = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    for name, panel in zip(shown, panels, strict=False):
        stream = episode[name]
        picks = np.unique(np.linspace(0, len(stream) - 1, _SHEET_COLUMNS).round().astype(int))
        cells = panel.subplots(1, _SHEET_COLUMNS)
        for axes in cells:
            axes.set_axis_off()
        for axes, time, pick in zip(cells, stream.times[picks], picks, strict=False):
            axes.imshow(_picture(episode, name, pick))
            axes.set_title(
                f"{time:.2f} s, {_phase_at(episode, time) or _touching_at(episode, time)}", fontsize=9, pad=2
            )
    if draw:
        draw(*panels[-1].subplots(2, sharex=True), episode=episode)
    return figure


def wrench_plot(episode: Episode, origin: str) -> Figure:
    """Force and torque against time, with each phase and its label."""
    figure = Figure(figsize=(10, 4.5), layout="constrained")
    figure.suptitle(_title(episode, origin), parse_math=False)
    _draw_wrench(*figure.subplots(2, sharex=True), episode=episode)
    return figure


def frame_strip(episode: Episode, stream: str = "tactile", count: int = 5) -> np.ndarray:
    """Evenly spaced frames side by side, as one RGB image with no text."""
    frames = episode[stream]
    return np.hstack(list(frames[np.linspace(0, len(frames) - 1, count).round().astype(int)]))


def png(picture: Figure | np.ndarray) -> bytes:
    buffer = io.BytesIO()
    if isinstance(picture, Figure):
        picture.savefig(buffer, format="png", dpi=110)
    else:
        Image.fromarray(picture).save(buffer, format="png")
    return buffer.getvalue()


def film(episode: Episode, origin: str, suffix: str = ".mp4") -> bytes:
    """The cameras and the gel side by side in real time, as H.264, or as an image that loops."""
    codec, rate, codec_options, container_options = FILM_FORMATS[suffix]
    shown = _present(episode, _PICTURE_STREAMS)
    streams = [episode[name] for name in shown]
    shapes = [stream[0].shape for stream in streams]
    widths = [2 * round(_FILM_HEIGHT * shape[1] / shape[0] / 2) for shape in shapes]
    canvas = Image.new("RGB", (sum(widths), _FILM_HEIGHT + _CAPTION_HEIGHT))
    pen, font = ImageDraw.Draw(canvas), ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 14)
    pen.text((8, _FILM_HEIGHT + 5), _title(episode, origin), font=font)
    start = min(stream.times[0] for stream in streams)
    end = max(stream.times[-1] + np.ptp(stream.times[-2:]) for stream in streams)
    on_show = [-1] * len(streams)
    # A file, because the index moves to the front only on a second pass; browsers then start at once.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"film{suffix}")
        with av.open(str(path), "w", container_options=container_options) as container:
            video: Any = container.add_stream(codec, rate, codec_options)
            video.width, video.height, video.pix_fmt = *canvas.size, "yuv420p"
            for time in start + np.arange(max(round((end - start) * rate), 1)) / rate:
                for column, stream in enumerate(streams):
                    if (position := stream.position_at(time)) != on_show[column]:
                        on_show[column] = position
                        frame = Image.fromarray(_picture(episode, shown[column], position))
                        canvas.paste(frame.resize((widths[column], _FILM_HEIGHT)), (sum(widths[:column]), 0))
                phase = _phase_at(episode, time)
                label = episode.labels.get(phase, "unlabelled")
                pen.rectangle((0, _FILM_HEIGHT + 25, *canvas.size), fill="black")
                caption = f"{time:.1f} s   " + (f"{phase}: {label}" if phase else _touching_at(episode, time))
                pen.text((8, _FILM_HEIGHT + 26), caption, _LABEL_COLOURS.get(label), font)
                container.mux(video.encode(av.VideoFrame.from_ndarray(np.asarray(canvas), "rgb24")))
            container.mux(video.encode())
        return path.read_bytes()


def _present(episode: Episode, streams: tuple[str, ...]) -> list[str]:
    if "hand_T_object" in episode:
        streams = (*streams, "depth")
    if present := [name for name in streams if name in episode and len(episode[name])]:
        return present
    raise InputError(f"Episode {episode.name!r} has none of the streams {', '.join(streams)} to show.")


def _title(episode: Episode, origin: str) -> str:
    forms = {"object": "{}", "scenario": "{}", "grip_force": "{:.0f} N", "pose": "pose {}"}
    facts = [form.format(episode.meta[key]) for key, form in forms.items() if episode.meta.get(key)]
    return "   ".join([origin.upper(), episode.name, *facts])


def _phase_at(episode: Episode, time: float) -> str:
    begun = [phase for phase, start in episode.phases.items() if start <= time]
    return max(begun, key=episode.phases.__getitem__, default="before" if episode.phases else "")


def _touching_at(episode: Episode, time: float) -> str:
    if "touching" not in episode:
        return ""
    return f"{episode['touching'][episode['touching'].position_at(time)].sum()} touching"


def _picture(episode: Episode, stream: str, position: int) -> np.ndarray:
    """A frame in colour. Depth runs from red to blue over the first frame's range. The object is outlined."""
    frame = episode[stream][position]
    if stream != "depth":
        return frame
    first = episode[stream][0]
    near, far = np.percentile(first[first > 0], (0.5, 99.5)) if first.any() else (0, 1)
    picture = colormaps["turbo_r"]((frame - near) / max(far - near, 0.01), bytes=True)[..., :3].copy()
    picture[frame == 0] = 0
    if "mask" in episode:
        inside = episode["mask"][position] == OBJECT
        picture[inside & ~binary_erosion(inside)] = 255
    return picture


def _draw_touch(touch: Axes, turn: Axes, *, episode: Episode) -> None:
    pressure, poses = episode["pressure"], episode["hand_T_object"]
    touch.plot(pressure.times, pressure[:], linewidth=0.9, label=FINGERS)
    touch.set_ylabel("BioTac pressure, counts")
    orientations = Rotation.from_quat(poses[:][:, 3:])
    degrees = np.degrees((orientations * orientations[0].inv()).magnitude())
    turn.plot(poses.times, degrees, color="black", label="turn against the forearm, degrees")
    if "occlusion" in episode:
        turn.plot(
            episode["occlusion"].times, 100 * episode["occlusion"][:], color="grey", label="occlusion, %"
        )
    turn.set_xlabel("seconds")
    for axes in (touch, turn):
        axes.margins(x=0)
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def _draw_wrench(force: Axes, torque: Axes, *, episode: Episode) -> None:
    wrench = episode["wrench"]
    for axes, values, symbol, unit in (
        (force, wrench[:][:, :3], "F", "N"),
        (torque, wrench[:][:, 3:], "T", "N m"),
    ):
        axes.plot(wrench.times, values, linewidth=0.9, label=[symbol + axis for axis in "xyz"])
        axes.set(ylabel=unit, xlim=(wrench.times[0], wrench.times[-1]))
        axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    torque.set_xlabel("seconds")
    for phase, label in episode.labels.items():
        start, stop = np.minimum(episode.span(phase), wrench.times[-1])
        if stop > start:
            for axes in (force, torque):
                axes.axvspan(start, stop, color=_LABEL_COLOURS[label], alpha=0.1, linewidth=0)
                axes.axvline(start, color="grey", linewidth=0.8)
            above = force.get_xaxis_transform()
            force.text((start + stop) / 2, 1.03, f"{phase}: {label}", ha="center", transform=above)
