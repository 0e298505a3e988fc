# The peers pin old libraries, so they get a venv of their own. tacto also needs OSMesa (Debian: libosmesa6).
PEERS := .venv-peers

.PHONY: speed

speed: install $(PEERS)/installed
	$(BIN)/pytest benchmarks/speed --benchmark-columns=median,min,max,rounds --benchmark-time-unit=ms

# torch-scatter compiles for about 5 minutes. The last line replaces two of tacto's pins that no longer import.
$(PEERS)/installed:
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet torch==2.13.0 wheel ninja
	$(PEERS)/bin/pip install --quiet taxim==1.4.1 tacto==0.0.3
	PATH="$(CURDIR)/$(PEERS)/bin:$$PATH" FORCE_ONLY_CPU=1 \
		$(PEERS)/bin/pip install --quiet --no-build-isolation --no-deps torch-scatter==2.1.2
	$(PEERS)/bin/pip install --quiet --no-deps networkx==3.6.1 PyOpenGL==4.0.0
	touch $@
