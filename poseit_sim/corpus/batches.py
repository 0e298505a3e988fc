"""Items that are rows of their batch from the start, so that a ``DataLoader`` need not stack them."""

from typing import Any

import torch
from torch.utils.data._utils.collate import collate, default_collate_fn_map

from poseit_sim.errors import InputError


class BatchedItem(dict[str, Any]):
    """An item of a dataset. ``stacks`` gives, by key, the batch's tensor that its value is a row of."""

    def __init__(self, values: dict[str, Any], stacks: dict[str, torch.Tensor] | None = None) -> None:
        super().__init__(values)
        self.stacks = stacks or {}

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def _is_row(value: Any, row: torch.Tensor) -> bool:
    return isinstance(value, torch.Tensor) and value.dtype == row.dtype and value.is_set_to(row)


def _collate(items: list[BatchedItem], *, collate_fn_map: Any) -> dict[str, Any]:
    batch = {}
    for key in items[0]:
        values = [item[key] for item in items]
        stack = items[0].stacks.get(key)
        # A user's collate function may have replaced, reshaped or reordered rows before it came here.
        if stack is not None and len(values) == len(stack) and all(map(_is_row, values, stack)):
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
