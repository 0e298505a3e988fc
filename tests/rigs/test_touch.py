import numpy as np
import pytest

from poseit_sim.rigs.motions import Timing
from poseit_sim.rigs.sampling import Fixed, with_force
from poseit_sim.rigs.station import RigSettings, Station
from poseit_sim.rigs.touch import gel_depth, gel_load
from poseit_sim.rigs.trace import Trace
from poseit_sim.sensors.gelsight import GelSight


@pytest.mark.parametrize("objects", ["poseit", "ycb", "procedural"])
def test_the_imprint_carries_the_jaws_force_whenever_they_hold(objects):
    station = Station(RigSettings(objects, gel_variation=0))
    errors, endings = [], set()
    for seed in range(9):
        preset, trials = station.draw(Fixed(), np.random.default_rng(seed))
        force = (trials[0].grip_force, trials[0].grip_force, 80)[seed % 3]
        cycle, grasp = station.lift([with_force(trials[0], force)], Timing(), watch_fall=False)
        trace, gel = Trace.join([grasp, cycle.move_to(5)]), GelSight(preset, (240, 320))
        endings.update(cycle.labels.values())
        assert not gel_depth(gel, cycle.trial, trace, 0).any()
        for step in np.flatnonzero(trace.grip_force)[::40]:
            carried = gel.layer.pressure(gel_depth(gel, cycle.trial, trace, step)).sum() * gel.pixel_area
            errors.append(abs(carried / (force / 2) - 1))
    assert {"pass", "slip"} <= endings
    assert max(errors) < 0.05


def test_the_weight_drags_the_markers_down_and_an_offset_twists_them(make_trial):
    station, gel = Station(RigSettings()), GelSight("poseit", (240, 320))

    def shifts(mass, offset):
        cycle, trace = station.lift([make_trial("flat", 20, mass, offset=offset)], Timing(), watch_fall=False)
        reading = gel.read(gel_depth(gel, cycle.trial, trace, -1), gel_load(cycle.trial, trace, -1))
        return reading.markers - (160, 120), reading.marker_shifts

    places, pressed = shifts(0.001, 0)
    hanging, lopsided = shifts(0.5, 0)[1] - pressed, shifts(0.1, 0.05)[1] - pressed
    assert hanging[:, 1].mean() > 1 > 10 * abs(hanging[:, 0].mean())
    assert lopsided[places[:, 0] > 40, 1].mean() > 0.5 > -0.2 > lopsided[places[:, 0] < -40, 1].mean()
