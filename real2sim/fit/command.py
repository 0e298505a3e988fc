"""From a corpus to a file for `poseit-sim generate --config`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from poseit_sim.corpus import Corpus, Episode
from poseit_sim.corpus.files import require_new_file, write_atomically
from poseit_sim.corpus.fitted import fitted_record
from poseit_sim.errors import InputError
from poseit_sim.sensors.gelsight.preset import load_preset
from real2sim.fit import biotacs, hand, motion, wrench
from real2sim.fit.findings import Finding, as_toml
from real2sim.fit.gels import fit_gels
from real2sim.fit.reading import is_cycle, is_in_hand, open_episodes

_LONGEST_SHOWN = 70


def fit_settings(
    corpus: Corpus | str | Path, out: str | Path, training: str | None = None, like: str | Path = "poseit"
) -> dict[str, Any]:
    """Write the settings `out`, and sensor presets in a folder beside it. Returns what the command reports.

    Args:
        training: A protocol. Only its training episodes are then read, with their shakes or true poses.
        like: The GelSight preset whose lights and mechanics the gels get.
    """
    out = Path(out).expanduser()
    require_new_file(out)
    require_new_file(folder := out.absolute().with_name(f"{out.stem}-sensors"))
    corpus = corpus if isinstance(corpus, Corpus) else Corpus(corpus)
    episodes, record = open_episodes(corpus, training)
    if in_hand := list(filter(is_in_hand, episodes)):
        rig, (findings, files) = "in-hand", _fit_hand(in_hand, folder, record.corpus)
    else:
        gels, basis = fit_gels(episodes, load_preset(like), f"Backgrounds and markers of {record.corpus}")
        files = {folder / f"gel-{number:02d}.npz": gel.to_bytes() for number, gel in enumerate(gels, 1)}
        rig, findings = "lifts", [Finding("cycle", None, "no episode has a wrench and a shake")]
        if cycles := list(filter(is_cycle, episodes)):
            rig, findings = "poseit", _fit_cycles(cycles, training is not None)
        findings.append(Finding("gel", list(map(str, files)) or None, basis if gels else "no tactile frames"))
    if all(finding.value is None for finding in findings):
        raise InputError(f"{corpus.path} has nothing to fit to: no tactile frames, cycles or hand poses.")
    for path, content in (files | {out: as_toml(rig, findings, record).encode()}).items():
        write_atomically(path, content)
    return {
        "out": str(out),
        "rig": rig,
        "fitted": fitted_record({"fitted": asdict(record)}),
        "settings": {key: value for key, value, _ in findings if value is not None},
        "basis": {key: basis for key, value, basis in findings if value is not None},
        "not_fitted": {key: basis for key, value, basis in findings if value is None},
    }


def describe(result: dict[str, Any]) -> str:
    record = result["fitted"]
    read = record["read"] + (f" ({record['protocol']})" if record["protocol"] else "")
    lines = [f"Fitted to {record['episodes']} {record['origin']} episodes of {record['corpus']}: {read}"]
    for key, value in result["settings"].items():
        long = isinstance(value, list) and len(str(value)) > _LONGEST_SHOWN
        shown = f"{len(value)} entries" if long else value
        lines.append(f"  {key:<26}{shown}, from {result['basis'][key]}")
    if result["not_fitted"]:
        lines.append("Left at their defaults")
        lines += [f"  {key:<26}{reason}" for key, reason in result["not_fitted"].items()]
    lines.append(f"Wrote {result['out']}, for `poseit-sim generate {result['rig']} --config`.")
    return "\n".join(lines)


def _fit_cycles(cycles: Sequence[Episode], training: bool) -> list[Finding]:
    findings = [wrench.fit_noise(cycles), motion.fit_grip_time(cycles)]
    turns = list(filter(None, map(wrench.read_turn, cycles)))
    if not (gripper := wrench.fit_gripper(turns)):
        keys = ("cycle.gripper_mass", "cycle.wrist_offsets", "pacing", "cycle.shake")
        return findings + [Finding(key, None, "no wrench shows a tilted pose") for key in keys]
    poses = wrench.fit_poses(turns, gripper)
    offsets = np.array(poses.value)
    return [
        *findings,
        wrench.gripper_mass(gripper),
        poses,
        *motion.fit_pacing(turns, offsets),
        *motion.fit_shake(turns, gripper, offsets, training),
    ]


def _fit_hand(
    episodes: Sequence[Episode], folder: Path, corpus: str
) -> tuple[list[Finding], dict[Path, bytes]]:
    findings = hand.fit_poses(episodes)
    if not (touched := [episode for episode in episodes if "electrodes" in episode]):
        return [*findings, Finding("biotac", None, "no episode has electrodes")], {}
    findings.append(Finding("biotac.dead", biotacs.dead_fingers(touched), "zeros in most sequences"))
    findings.append(biotacs.fit_gain(touched, hand.scenarios_of(episodes)))
    if not (preset := biotacs.fit_noisy_preset(touched, f"The shipped preset with the noise of {corpus}")):
        return [*findings, Finding("biotac.preset", None, "no finger is known to be idle")], {}
    file = folder / "biotac.json"
    findings.append(Finding("biotac.preset", str(file), f"a noise of {preset.noise:.2g} counts"))
    return findings, {file: preset.to_bytes()}
