"""Episodes, simulated or recorded, and the folders that store them."""

from poseit_sim.corpus.building import build_corpus
from poseit_sim.corpus.cluster import ray_cluster
from poseit_sim.corpus.episode import LABELS, Episode, Stream
from poseit_sim.corpus.parts import join_parts
from poseit_sim.corpus.reading import Corpus

__all__ = ["LABELS", "Corpus", "Episode", "Stream", "build_corpus", "join_parts", "ray_cluster"]
