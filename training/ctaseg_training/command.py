"""`ctaseg train`, which the engine finds through an entry point."""

import pkgutil
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import click

from ctaseg.errors import InputError
from ctaseg_training import recipes

RECIPES = [module.name.replace("_", "-") for module in pkgutil.iter_modules(recipes.__path__)]


@click.command()
@click.argument("recipe_name", metavar="RECIPE", type=click.Choice(RECIPES))
@click.option(
    "--data", required=True, type=click.Path(exists=True, path_type=Path), help="What to learn from."
)
@click.option(
    "-o", "--output", required=True, type=click.Path(file_okay=False, path_type=Path), help="Run folder."
)
@click.option("--seed", default=0, type=click.IntRange(0), show_default=True)
@click.option("--stage", "stages", multiple=True, help="Train only this stage.")
@click.option("--steps", type=click.IntRange(0), help="Steps for each stage, instead of the recipe's.")
@click.option("--batch", type=click.IntRange(1), help="Samples in a step, instead of the recipe's.")
@click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda or mps.")
@click.option("--loaders", type=click.IntRange(0), help="Processes that make samples [default: by device].")
def command(
    recipe_name: str,
    data: Path,
    output: Path,
    seed: int,
    stages: tuple[str, ...],
    steps: int | None,
    batch: int | None,
    device: str,
    loaders: int | None,
) -> None:
    """Train a model from a recipe. The same command resumes a stopped run."""
    from ctaseg_training.plan import Options
    from ctaseg_training.run import joined_machine, model_path, train

    options = Options(data, output, seed)
    recipe = import_module(f"{recipes.__name__}.{recipe_name.replace('-', '_')}").recipe(options)
    if unknown := set(stages) - set(recipe.lessons):
        raise InputError(f"This recipe has no stage {min(unknown)}. It has {', '.join(recipe.lessons)}.")
    lessons = {
        name: replace(lesson, steps=lesson.steps if steps is None else steps, batch=batch or lesson.batch)
        for name, lesson in recipe.lessons.items()
    }
    with joined_machine(device, loaders) as machine:
        train(replace(recipe, lessons=lessons), options, machine, stages)
    click.echo(f"The model is in {model_path(options)}")
