"""Other gels of the same make: real ones differ even within one dataset."""

from dataclasses import replace

import numpy as np

from poseit_sim.sensors.gelsight.preset import Preset

_LUMA = np.array([0.3, 0.5, 0.2])
_UNEVEN_ORDERS, _WEAR_ORDERS = 4, (24, 32)


def varied(preset: Preset, rng: np.random.Generator, strength: float) -> Preset:
    """Every spread below is a deviation at strength 1: of a logarithm for a factor, else in its own unit."""

    def offset(spread: float, *shape: int) -> np.ndarray:
        return strength * spread * rng.standard_normal(shape).clip(-2.5, 2.5)

    def factor(spread: float) -> float:
        return float(np.exp(offset(spread)))

    saturation = factor(0.2)
    tint = np.exp(offset(0.06, 3, 1)) * factor(0.08) * (saturation * np.eye(3) + (1 - saturation) * _LUMA)
    lights = (tint * np.exp(offset(0.15, 3)) * factor(0.15)).astype(np.float32)

    missing = np.maximum(np.subtract(_WEAR_ORDERS, preset.background.shape[1:]), 0)
    background = np.pad(preset.background, [(0, 0), (0, missing[0]), (0, missing[1])])
    background = np.tensordot(tint.astype(np.float32), background, 1)
    orders = np.add.outer(*[np.arange(_UNEVEN_ORDERS)] * 2)
    background[:, :_UNEVEN_ORDERS, :_UNEVEN_ORDERS] += offset(5, 3, *orders.shape) / (1 + orders)
    wear = rng.random()
    background[:, : _WEAR_ORDERS[0], : _WEAR_ORDERS[1]] += wear * offset(0.12, *_WEAR_ORDERS)

    turn = offset(0.025)
    layout = np.array([[np.cos(turn), -np.sin(turn)], [np.sin(turn), np.cos(turn)]]) * np.exp(offset(0.05, 2))
    extent, count = np.array(preset.layer.extent[::-1]), len(preset.markers)
    places = (preset.markers[:, :2] - 0.5) * extent @ layout.T + offset(5e-4, 2) + offset(7e-5, count, 2)
    # A fresh gel has its blots in other places.
    looks = preset.markers[rng.permutation(count) if rng.random() < strength else slice(None)]
    radii = looks[:, 2] * factor(0.15) * np.exp(offset(0.1, count))
    opacities = looks[:, 3] * factor(0.06) * np.exp(-strength * wear * rng.exponential(0.5, count) ** 3 / 4)

    softness, flow = factor(0.2), preset.flow
    near, far = flow.compliance
    return replace(
        preset,
        layer=replace(preset.layer, stiffness=preset.layer.stiffness / softness),
        flow=replace(flow, compliance=(near * softness, far * softness * factor(0.15))),
        background=background,
        shading=np.tensordot(lights, preset.shading, 1),
        shadows=np.tensordot(lights, preset.shadows, 1) * np.float32(factor(0.2)),
        markers=np.column_stack([places / extent + 0.5, radii, opacities.clip(0, 1)]).astype(np.float32),
        drape_width=preset.drape_width * factor(0.15),
        shadow_length=preset.shadow_length * factor(0.15),
        marker_blur=preset.marker_blur * factor(0.2),
        noise=preset.noise * factor(0.3),
        zoom=preset.zoom * float(np.exp(abs(offset(0.07)))),
    )
