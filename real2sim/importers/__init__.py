"""Importers: each turns one layout of recordings into a corpus."""
