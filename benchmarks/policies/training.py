"""The training loop that both networks use."""

import numpy as np
import torch

_BATCH = 128


def stacked(examples):
    return {name: torch.from_numpy(np.array([each[name] for each in examples])) for name in examples[0]}


def trained(model, examples, epochs):
    count = len(examples["hidden"]) // _BATCH * _BATCH
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=epochs * count // _BATCH)
    for _ in range(epochs):
        for batch in torch.randperm(len(examples["hidden"]))[:count].split(_BATCH):
            optimiser.zero_grad()
            model.loss({name: values[batch] for name, values in examples.items()}).backward()
            optimiser.step()
            schedule.step()
    return model.eval()
