"""A tactile grasp simulator and benchmark. Importing it registers the Gymnasium environments."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gymnasium import register

from poseit_sim.errors import InputError, PoseItError

if TYPE_CHECKING:
    from poseit_sim.corpus import Corpus, Episode
    from poseit_sim.corpus.dataset import ClipDataset
    from poseit_sim.corpus.recording import RecordCorpus
    from poseit_sim.sensors.biotac import BioTacs, SkinContacts
    from poseit_sim.sensors.bullet_gelsight import AttachedGelSight
    from poseit_sim.sensors.gelsight import GelLoad, GelSight

__all__ = [
    "AttachedGelSight",
    "BioTacs",
    "ClipDataset",
    "Corpus",
    "Episode",
    "GelLoad",
    "GelSight",
    "InputError",
    "PoseItError",
    "RecordCorpus",
    "SkinContacts",
]

_LOADED_ON_FIRST_USE = {
    "AttachedGelSight": "poseit_sim.sensors.bullet_gelsight",
    "BioTacs": "poseit_sim.sensors.biotac",
    "SkinContacts": "poseit_sim.sensors.biotac",
    "GelLoad": "poseit_sim.sensors.gelsight",
    "ClipDataset": "poseit_sim.corpus.dataset",
    "RecordCorpus": "poseit_sim.corpus.recording",
    "Corpus": "poseit_sim.corpus",
    "Episode": "poseit_sim.corpus",
    "GelSight": "poseit_sim.sensors.gelsight",
}

# Gymnasium's passive checker breaks the steps after a refused first reset. The tests run its full checker.
register("PoseIt-Hold-v0", "poseit_sim.envs.hold:HoldEnv", disable_env_checker=True)
register(
    "PoseIt-HoldContinuous-v0", "poseit_sim.envs.hold_continuous:HoldContinuousEnv", disable_env_checker=True
)
register("ObjectInHand-Reorient-v0", "poseit_sim.envs.reorient:ReorientEnv", disable_env_checker=True)


def __getattr__(name: str) -> Any:
    if name not in _LOADED_ON_FIRST_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LOADED_ON_FIRST_USE[name]), name)
