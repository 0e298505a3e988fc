"""Items that are rows of their batch from the start, so that a ``DataLoader`` need not stack them."""

from typing import Any

import torch
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from poseit_sim.errors import InputError


class BatchedItem(dict[str, Any]):
    """An item of a dataset. ``stacks`` gives, by key, the batch's tensor and the rows handed out of it."""

    def __init__(self, values: dict[str, Any], stacks: dict[str, tuple[torch.Tensor, tuple]]) -> None:
        super().__init__(values)
        self.stacks = stacks


def _collate(items: list[BatchedItem], *, collate_fn_map: Any) -> dict[str, Any]:
    batch = {}
    for key in items[0]:
        values = [item[key] for item in items]
        stack, rows = items[0].stacks.get(key, (None, ()))
        # A user's collate function may have replaced, dropped or reordered rows before it came here.
        if list(map(id, values)) == list(map(id, rows)):
            batch[key] = stack
        elif len({(each.shape, each.dtype) for each in values if isinstance(each, torch.Tensor)}) > 1:
            raise InputError(
                f"{key} differs in size or type between episodes, so they cannot share a batch. "
                "Give the DataLoader a collate_fn that pads or resizes."
            )
        else:
            batch[key] = collate(values, collate_fn_map=collate_fn_map)
    return batch


default_collate_fn_map[BatchedItem] = _collate
