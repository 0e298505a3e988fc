"""Whether a shipped checkpoint halves the episodes needed in a simulated domain that it has not met.

python benchmarks/transfer.py {stability,in-hand-pose} CORPUS OUT [--seed 0] [--workers W]

It generates or resumes CORPUS, and writes a curve in OUT. The sizes double, so the curve's gain "with half"
is at least zero wherever pretraining halves the episodes.
"""

from pathlib import Path

import click

from poseit_sim.generation import InHandSettings, PoseItSettings, generate_in_hand, generate_poseit
from poseit_sim.harness import curve, describe_curve
from poseit_sim.validation import settings_from

# Other objects, a gel without markers and with more grip, a lighter gripper, and twice the wrench's noise.
GRIPPER = {
    "objects": "ycb",
    "gel": "gelsight-mini",
    "wrench_noise": [0.07, 0.07, 0.3, 0.004, 0.004, 0.002],
    "sampling": {"friction_scale": 0.4},
    "cycle": {"gripper_mass": 0.9},
    "recording": {"cameras": []},
}
# Other objects, a higher and further camera with twice the noise, and weaker BioTacs, one of them dead.
HAND = {
    "objects": "010_potted_meat_can,011_banana",
    "seconds": 1,
    "camera": {"distance": [0.75, 0.9], "pitch": [25, 40], "depth_noise": [0.005, 0.009]},
    "biotac": {"gain": [0.4, 0.6], "dead": ["ring"]},
}
DOMAINS = {
    "stability": (generate_poseit, 500, settings_from(PoseItSettings, GRIPPER)),
    "in-hand-pose": (generate_in_hand, 48, settings_from(InHandSettings, HAND)),
}
CURVES = {
    "stability": {"sizes": "10,20,40,80,160,320", "draws": 10},
    "in-hand-pose": {"sizes": "1,2,4", "draws": 3},
}


@click.command()
@click.argument("task", type=click.Choice(list(DOMAINS)))
@click.argument("corpus", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--seed", default=0, help="Of the corpus.")
@click.option("--workers", type=int)
def main(task, corpus, out, seed, workers):
    generate, episodes, settings = DOMAINS[task]
    target = generate(corpus, episodes, settings, seed, workers)
    print(describe_curve(curve(task, target, **CURVES[task], out=out, workers=workers)))


if __name__ == "__main__":
    main()
