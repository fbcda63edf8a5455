"""The quick, fixed set. scripts/test-model runs more."""

from functools import partial

import pytest

from .sequence import Outcome, run, shrink
from .steps import Step
from .world import Workshop


@pytest.fixture(scope="module")
def workshop():
    with Workshop() as made:
        yield made


# The later ones have each broken a law.
@pytest.mark.parametrize(
    "seed", [*range(60), 75, 89, 343, 385, 475, 498, 615, 1024, 1217, 1422, 1460, 1546, 1587, 1924, 1942]
)
def test_a_sequence_keeps_every_law(workshop, seed):
    outcome = run(workshop, seed)
    for law in outcome.breaches:
        shortest = shrink(outcome, law, partial(run, workshop, seed))
        print(shortest.transcript)
        pytest.fail(f"{law}: {shortest.describe(law)}", pytrace=False)


def test_shrinking_leaves_only_the_steps_and_words_that_matter():
    def attempt(steps):
        first = next((place for place, step in enumerate(steps) if "finch" in step.words), len(steps))
        fails = any(step.command == "undo" and step.kill for step in steps[first:])
        return Outcome(0, steps, {"law": "broken"} if fails else {})

    text = "hold alder; install wren finch -U via=pip; doctor; setup --yes; undo in=tools/utils kill=3"
    shortest = shrink(attempt([Step.parse(it) for it in text.split(";")]), "law", attempt)
    assert [str(step) for step in shortest.steps] == ["install finch", "undo in=tools/utils kill=3"]
