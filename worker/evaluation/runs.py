"""The steps of evaluating and training that the commands and the Python functions share."""

from collections.abc import Sequence
from dataclasses import replace

from models.interface import Options, UserThresholds
from models.methods import load_method
from models.methods.default import Default
from models.ranking.weights import Weights, read_weights
from producers.errors import UsageError
from worker.evaluation.comparison import Comparison, CrossValidation
from worker.evaluation.corrections import Editor
from worker.evaluation.summary import describe_training
from worker.evaluation.trials import Trial


def make_trials(
    methods: Sequence[str],
    options: Options,
    thresholds: UserThresholds,
    *,
    hindsight: bool,
    leave_out: bool,
    editor: Editor | None = None,
) -> dict[str, Trial]:
    """The user's weights go to the method that they were trained for."""
    owner = options.weights and read_weights(options.weights).method
    if owner and leave_out:
        raise UsageError("Leaving one out trains its own weights, so it takes no --weights.")
    if owner and owner not in methods:
        raise UsageError(f"The weights are for --method {owner}.")
    shipped = replace(options, weights=None)
    return {
        name: Trial(
            load_method(name, options if name == owner else shipped),
            thresholds,
            hindsight,
            editor or Editor(),
        )
        for name in methods
    }


def trainable_method(name: str, options: Options) -> Default:
    method = load_method(name, options)
    if not isinstance(method, Default):
        raise UsageError(f"--method {name} has no weights to train.")
    return method


def train_and_check(
    comparison: Comparison, method: Default, *, from_scratch: bool
) -> tuple[Weights, CrossValidation | None, str]:
    """Return the weights, how they did on articles left out, and all that in words."""
    trainer = comparison.trainer(method, None if from_scratch else method.weights)
    weights, kept = trainer.train(), set(trainer.kept)
    checked = comparison.cross_validate(trainer, method.weights)
    return weights, checked, describe_training(kept, checked)
