"""Makes the bundled atlas anew: `python -m ctaseg_training.naming DATA_FOLDER atlas.json`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np

from ctaseg_training.naming.fitting import NamedTree, fit_atlas
from ctaseg_training.naming.simulated import simulated_labels
from ctaseg_training.naming.textbook import with_textbook_branches
from ctaseg_training.simulation.heart.atlases import TRAINING_ATLASES, atlas_chambers

SEEDS, TREES_EACH = range(100, 124), 4
SOURCE = (
    f"{len(SEEDS) * TREES_EACH} simulated trees, grown on drawn chambers and on those of BodyParts3D 4.0 "
    "(The Database Center for Life Science, CC BY-SA 2.1 Japan) and the Human Reference Atlas (CC BY 4.0)"
)


@click.command(help="Fit the branch namer's atlas to simulated trees.")
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(data: Path, output: Path) -> None:
    with TemporaryDirectory() as cache:
        hearts = [None, *(atlas_chambers(name, data, Path(cache)) for name in TRAINING_ATLASES)]
    rng = np.random.default_rng(0)
    volumes = simulated_labels(SEEDS, hearts, TREES_EACH, spacing=0.6)
    fit_atlas([with_textbook_branches(NamedTree.of(labels), rng) for labels in volumes], SOURCE).save(output)


if __name__ == "__main__":
    main()
