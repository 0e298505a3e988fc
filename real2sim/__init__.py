"""Real recordings in: importers write corpora, calibrations write presets."""
