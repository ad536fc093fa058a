"""The fitness paper's results as files and as a short text."""

from pathlib import Path

from wearaudit.papers.fitness_figures import draw_figures
from wearaudit.papers.fitness_results import FitnessDataSet, FitnessReproduction
from wearaudit.papers.output import write_json, writing_to


def write_fitness(result: FitnessReproduction, out: Path) -> list[Path]:
    """Write figure2.png, figure3.png, figure4.png and fitness.json into the folder `out`, and return their paths."""
    numbers = out / "fitness.json"
    with writing_to(out):
        figures = draw_figures(result, out)
        write_json(result, numbers)
    return [*figures, numbers]


def fitness_summary(result: FitnessReproduction) -> str:
    """Each data set's headline figures, as plain text."""
    parts = [_summary(data) for data in result.data_sets]
    return "\n\n".join([*parts, f"Trials for each point: {result.trials:,}. Seed: {result.seed}."])


def _summary(data: FitnessDataSet) -> str:
    figure2, figure3 = data.figure2, data.figure3
    rates = ", ".join(f"{method} {curve[-1]:.2f}" for method, curve in figure2.methods.items())
    lines = [
        f"{data.label}: {data.people} people, {data.days:,} days; "
        f"{data.left_out} left out for having fewer than {data.min_days} days",
        *(f"  {note.text}" for note in data.notes),
        f"  Named among all {data.people}: {rates} (chance {figure2.naive[-1]:.2f})",
        f"  Success among {figure3.size} when the target may be absent:",
    ]
    for point, which in [(figure3.paper, "the paper's"), (figure3.even, "picked with hindsight")]:
        lines.append(
            f"    threshold {point.threshold:g} ({which}): "
            f"{point.given_in:.2f} if in, {point.given_out:.2f} if out"
        )
    return "\n".join(lines)
