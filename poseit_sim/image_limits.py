"""The limit on images that are read from files. A few kilobytes can unpack to gigabytes of pixels."""

import io
import warnings

from PIL import Image

from poseit_sim.errors import InputError

MAX_FRAME_PIXELS = 25_000_000
MAX_TEXTURE_PIXELS = 8192**2


def require_pixels_within(name: object, size: tuple[int, int], limit: int = MAX_FRAME_PIXELS) -> None:
    if size[0] * size[1] > limit:
        raise InputError(
            f"{name} has {size[0]}x{size[1]} pixels, and the limit is {limit / 1e6:.0f} million. "
            "Scale it down."
        )


def is_image_within_limit(name: object, data: bytes) -> bool:
    """Reads only the header. False if it is not an image's, and an error if the image is too large."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            size = Image.open(io.BytesIO(data)).size
    except Image.DecompressionBombError as error:
        raise InputError(
            f"{name} is past the limit of {MAX_FRAME_PIXELS / 1e6:.0f} million pixels. Scale it down."
        ) from error
    except (OSError, ValueError):
        return False
    require_pixels_within(name, size)
    return True
