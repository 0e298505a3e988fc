# Rebuilds the checkpoints behind `--pretrained sim`. The old one stays until the new one is whole.
CHECKPOINTS := slip-checkpoint stability-checkpoint in-hand-pose-checkpoint
.PHONY: $(CHECKPOINTS)

# A folder of textured YCB scans, or those of `poseit-sim assets fetch`.
YCB_TEXTURES ?= fetched

slip-checkpoint: CORPUS = lifts --episodes 1500
stability-checkpoint: CORPUS = poseit --episodes 1200 --config benchmarks/checkpoints/stability.toml
in-hand-pose-checkpoint: CORPUS = in-hand --episodes 98 --config benchmarks/checkpoints/in-hand-pose.toml \
	--ycb-textures "$(YCB_TEXTURES)"

# A checkpoint is refused on the episodes that it trained on, so these avoid the default seed.
$(CHECKPOINTS): %-checkpoint: install
	rm -rf data/$@ data/$@.safetensors
	$(BIN)/poseit-sim generate $(CORPUS) --seed 1000 data/$@
	$(BIN)/poseit-sim pretrain $* data/$@ --out data/$@.safetensors
	mv data/$@.safetensors assets/checkpoints/$*.safetensors
