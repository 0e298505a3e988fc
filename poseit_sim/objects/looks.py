"""The colours and textures of a mesh file's parts, as those of one mesh."""

import math
from typing import Any

import numpy as np
from PIL import Image
from trimesh import Trimesh
from trimesh.visual import TextureVisuals, to_rgba
from trimesh.visual.material import PBRMaterial

_TEXTURE_SIDE = 1024


def joined_looks(parts: list[Trimesh]) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """`Mesh.colors`, `uv` and `texture`. If any part has a texture, each gets a tile of a common one."""
    colors, images = zip(*map(_colors_and_image, parts), strict=True)
    if not any(images):
        return np.concatenate(colors), None, None

    across = math.ceil(math.sqrt(len(parts)))
    side = max(_TEXTURE_SIDE // across, 2)
    atlas, uvs = Image.new("RGB", (across * side,) * 2), []
    for index, (part, color, image) in enumerate(zip(parts, colors, images, strict=True)):
        row, column = divmod(index, across)
        if image and isinstance(part.visual, TextureVisuals):
            uv = np.nan_to_num(part.visual.uv[:, :2])
            uv = np.where(np.abs(uv - 0.5) > 0.501, uv % 1, uv)
        else:
            uv = np.full((len(color), 2), 0.5)
            image = Image.new("RGB", (1, 1), tuple(color.mean(axis=0).astype(int)))
        atlas.paste(image.convert("RGB").resize((side, side)), (column * side, (across - 1 - row) * side))
        uvs.append((uv.clip(0.5 / side, 1 - 0.5 / side) + np.array([column, row])) / across)
    return np.concatenate(colors), np.concatenate(uvs).astype(np.float32), np.array(atlas)


def texture_of(part: Trimesh) -> Image.Image | None:
    material = getattr(part.visual, "material", None)
    return getattr(material, "baseColorTexture" if isinstance(material, PBRMaterial) else "image", None)


def _colors_and_image(part: Trimesh) -> tuple[np.ndarray, Image.Image | None]:
    visual: Any = part.visual
    if not isinstance(visual, TextureVisuals):
        return np.array(visual.vertex_colors[:, :3]), None
    if "color" in visual.vertex_attributes:
        return to_rgba(visual.vertex_attributes["color"])[:, :3], None
    colors = np.full((len(part.vertices), 3), visual.material.main_color[:3], np.uint8)
    return colors, None if visual.uv is None else texture_of(part)
