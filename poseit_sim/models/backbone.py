"""A frozen image model from the Hugging Face hub or a folder."""

import hashlib
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError

from poseit_sim.errors import InputError
from poseit_sim.extras import from_extra
from poseit_sim.models.hardware import Hardware

# A few frames' activations stay in a processor's cache.
_CPU_BATCH = 5


class Backbone:
    """Turns frames into one vector each. It loads only safetensors, and runs no code from the hub.

    Attributes:
        size: The side of the square frames that it takes.
        width: The length of a vector.
        identity: A hash of everything that its output depends on.
    """

    def __init__(self, name: str, hardware: Hardware) -> None:
        self.name, self.hardware = name, hardware
        model, processing, self._pooled = _load(name)
        size = processing.get("crop_size") or processing["size"]
        self.size: int = size if isinstance(size, int) else min(filter(None, size.values()))
        self._mean, self._deviation = (
            255 * torch.tensor(processing[key], device=hardware.device) for key in ("image_mean", "image_std")
        )
        digest = hashlib.sha256(repr([processing, hardware.dtype, model.config.to_diff_dict()]).encode())
        for key, weight in model.state_dict().items():
            if self._pooled or "pooler" not in key:
                digest.update(weight.contiguous().numpy().tobytes())
        self.identity = digest.hexdigest()
        _fold_normalisation(model)
        self._model = model.to(hardware.device, hardware.dtype).to(memory_format=torch.channels_last)
        self.width: int = self(np.zeros((1, self.size, self.size, 3), np.uint8)).shape[1]

    @torch.inference_mode()
    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """RGB frames (N, size, size, 3) on a scale of 0 to 255, as float32 features (N, width)."""
        pixels = (torch.tensor(frames, device=self.hardware.device) - self._mean) / self._deviation
        pixels = pixels.to(self.hardware.dtype).permute(0, 3, 1, 2)
        batches = pixels.split(_CPU_BATCH) if self.hardware.device == "cpu" else [pixels]
        vectors = [self._vectors(self._model(pixel_values=batch)) for batch in batches]
        return torch.cat(vectors).float().cpu().numpy()

    def _vectors(self, output: Any) -> torch.Tensor:
        if self._pooled and output.get("pooler_output") is not None:
            return output.pooler_output.flatten(1)
        hidden = output.last_hidden_state
        return hidden[:, 0] if hidden.ndim == 3 else hidden.mean(dim=(2, 3))


def _load(name: str) -> tuple[Any, dict[str, Any], bool]:
    """The model, its image settings, and whether any pooling layer that it has is trained."""
    transformers = from_extra("transformers", "paper")
    # It would otherwise report the classifier's weights, which are left out on purpose.
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        processing, _ = transformers.ImageProcessingMixin.get_image_processor_dict(name)
        model, loaded = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, output_loading_info=True
        )
    except (OSError, ValueError, ImportError, SafetensorError) as error:
        raise InputError(
            f"Cannot load the backbone {name!r}. Give the hub name or folder of an image model with "
            f"safetensors weights. {str(error).strip().splitlines()[0]}"
        ) from error
    lacking = [key for key in loaded["missing_keys"] if "pooler" not in key and "num_batches" not in key]
    if lacking := lacking or [key for key in ("size", "image_mean", "image_std") if not processing.get(key)]:
        raise InputError(f"The backbone {name!r} lacks {lacking[0]}, so it cannot give features.")
    pooled = not any("pooler" in key for key in loaded["missing_keys"])
    return getattr(model, "vision_model", model).float().eval(), processing, pooled


def _fold_normalisation(model: Any) -> None:
    """Merges each of a ResNet's batch normalisations into the convolution before it."""
    for layer in list(model.modules()):
        if type(layer).__name__ in ("ResNetConvLayer", "ResNetShortCut"):
            layer.convolution = torch.nn.utils.fuse_conv_bn_eval(layer.convolution, layer.normalization)
            layer.normalization = torch.nn.Identity()
