"""What each added step gave."""

from itertools import pairwise

from catgrid.report import wording
from catgrid.report.document import Answer, Section, Table
from catgrid.report.scores import CHOICES, Scores
from catgrid.report.stats import intervals
from catgrid.report.stats.intervals import Estimate
from catgrid.report.wording import Columns

CHANGE = "Error against the step above"
HELPED, IDLE, UNKNOWN, HURT = OUTCOMES = (
    "Measurably helped",
    "No measurable effect",
    "Too little data to tell",
    "Hurt",
)


def _same_rows(first: Scores, second: Scores) -> bool:
    names = [name for name in ("y", "group", "time") if name in first.rows and name in second.rows]
    return all(first.rows[name].tolist() == second.rows[name].tolist() for name in names)


def _changes(pairs: list[tuple[Scores, Scores]]) -> list[Estimate]:
    """Each second step's errors relative to the first's; on different rows, with no interval.

    Cells are held fixed, or a change of choice would pass for an effect of the step.
    """
    errors = []
    for first, second in pairs:
        cells = [cell for cell in first.cells if cell in second.runs] or [CHOICES]
        errors.append(
            [intervals.geometric_mean([s.statistics[c] for c in cells]) for s in (second, first)]
        )
    if all(_same_rows(*pair) for pair in pairs):
        return intervals.changes([after / before for after, before in errors])
    return [Estimate(after.value / before.value - 1) for after, before in errors]


def _step(scores: Scores) -> tuple:
    selected = scores.selected and scores.title(scores.selected)
    validation = scores.mean(CHOICES, f"val_{scores.task.metric}")
    return scores.label, selected, validation, scores.value(CHOICES)


def _outcome(change: Estimate) -> str:
    if change.sign:
        return HELPED if change.sign < 0 else HURT
    return IDLE if change.is_within(wording.MARGIN) else UNKNOWN


def ablation(name: str, steps: list[Scores]) -> tuple[Answer, Section]:
    first, last, metric = steps[0], steps[-1], steps[0].metric
    *changes, total = _changes([*pairwise(steps), (first, last)])
    start, end = (scores.written(CHOICES) for scores in (first, last))
    answer = Answer(name, f"The steps take test {metric.name} from {start} to {end}.")
    answer.sentences.append(
        f"Averaged over candidates, the error ends {wording.versus(total, 'it began')}."
    )
    outcomes: dict[str, list[str]] = {}
    for scores, change in zip(steps[1:], changes, strict=True):
        said = f"{scores.label} ({wording.direction(change.value)})"
        outcomes.setdefault(_outcome(change), []).append(said)
    for outcome in filter(outcomes.get, OUTCOMES):
        answer.sentences.append(
            f"{outcome}, against the step before: {'; '.join(outcomes[outcome])}."
        )
    columns: Columns = {"Step": str, "Selected": str, "Validation": metric.write}
    columns |= {"Test": metric.write, CHANGE: wording.direction}
    rows = [(*_step(scores), gave) for scores, gave in zip(steps, [None, *changes], strict=True)]
    note = (
        "The scores are those of each step’s choices. The change is the geometric mean over "
        "candidates, and its 95% intervals hold for all steps at once. Each step keeps those above "
        "it, so what it gives depends on the order."
    )
    title = f"{name}: {metric.name} as steps are added"
    table = Table.of(f"{name} ablation", title, columns, rows, note=note, synthetic=first.synthetic)
    return answer, Section(name, [table])
