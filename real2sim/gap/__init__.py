"""How a simulated corpus differs from a recorded one."""

from real2sim.gap.command import describe, write_gap

__all__ = ["describe", "write_gap"]
