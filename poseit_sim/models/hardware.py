"""Where the paper's models run, and in which precision."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Hardware:
    device: str
    dtype: torch.dtype


def best_hardware() -> Hardware:
    """CUDA if present. bfloat16 only where it is native, since emulating it is slower than float32."""
    if torch.cuda.is_available():
        device, native = "cuda", torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        # Older releases of torch cannot tell, and get float32.
        features: dict[str, bool] = getattr(torch.cpu, "get_capabilities", dict)()
        device, native = "cpu", any(features.get(name) for name in ("avx512_bf16", "amx_bf16"))
    return Hardware(device, torch.bfloat16 if native else torch.float32)
