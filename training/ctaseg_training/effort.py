"""The user's say on how long a recipe trains."""

from dataclasses import dataclass, replace

from ctaseg_training.plan import Recipe


@dataclass(frozen=True)
class Effort:
    steps: int | None = None
    batch: int | None = None

    def applied_to(self, recipe: Recipe) -> Recipe:
        lessons = {
            name: replace(
                lesson,
                steps=lesson.steps if self.steps is None else self.steps,
                batch=self.batch or lesson.batch,
            )
            for name, lesson in recipe.lessons.items()
        }
        return replace(recipe, lessons=lessons)
