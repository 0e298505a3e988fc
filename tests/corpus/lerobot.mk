# LeRobot needs Python 3.12 and its own torch and OpenCV, about 6 GB in all, so it gets a venv of its own.
LEROBOT := .venv-lerobot
LEROBOT_PYTHON ?= python3.12

.PHONY: test-lerobot

test-lerobot: install $(LEROBOT)/installed
	LEROBOT_VENV=$(abspath $(LEROBOT)) $(BIN)/pytest tests/corpus/test_lerobot.py

$(LEROBOT)/installed:
	$(LEROBOT_PYTHON) -m venv $(LEROBOT)
	$(LEROBOT)/bin/pip install --quiet "lerobot[dataset]==0.7.1"
	touch $@
