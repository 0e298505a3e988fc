"""The PoseIt release (Kanitkar, Jiang and Yuan 2022): its archive, an unpacked copy, or part of either."""

from real2sim.importers.poseit.importing import import_poseit
from real2sim.importers.poseit.release import compare_with_release, describe_comparison

__all__ = ["compare_with_release", "describe_comparison", "import_poseit"]
