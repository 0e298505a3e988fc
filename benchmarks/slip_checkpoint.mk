.PHONY: slip-checkpoint

# Rebuilds the checkpoint behind `--pretrained sim`. The old one stays until the new one is whole.
slip-checkpoint: install
	rm -rf data/slip-checkpoint
	$(BIN)/poseit-sim generate lifts data/slip-checkpoint/lifts --episodes 1500
	$(BIN)/poseit-sim pretrain slip data/slip-checkpoint/lifts --out data/slip-checkpoint/slip.safetensors
	mv data/slip-checkpoint/slip.safetensors assets/checkpoints/slip.safetensors
