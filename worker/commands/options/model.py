"""Options that choose the method."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from models.interface import DEFAULT_ENCODER, Options, UserThresholds
from models.methods import DEFAULT_METHOD, METHODS, load_method
from worker.commands.options.settings import FILE, Decorator, bundle, setting

if TYPE_CHECKING:
    from worker.engine.model_cache import ModelCache

METHOD = click.Choice(list(METHODS))
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

_thresholds = (
    setting(
        "--min-confidence",
        type=click.FloatRange(0, 1),
        help="Call a comment off topic below this; 0 always answers. Default: the method's own.",
    ),
    setting(
        "--min-passage-confidence",
        type=click.FloatRange(0, 1),
        help="Pin a comment to a sentence from this on; below it, its scope is the story. "
        "Default: the method's own.",
    ),
)
threshold_options = bundle("thresholds", *_thresholds)(UserThresholds)
hindsight = setting(
    "--hindsight",
    is_flag=True,
    help="Fit each article on all its comments before aligning any, as the papers do.",
)
_weights = partial(setting, "--weights", help="Weights from `newsalign train`, for this method.")
_encoder = (
    setting(
        "--encoder",
        default=DEFAULT_ENCODER,
        help="The neural method's encoder: english, multilingual, a folder, or the name of an ONNX "
        "model on Hugging Face.",
    ),
    setting(
        "--encoder-language",
        multiple=True,
        help="A language that the encoder reads; may be repeated. Others get the default method. "
        "Default: en, or the 50 of the multilingual encoder.",
    ),
)


def _options(
    encoder: str, encoder_language: tuple[str, ...], weights: Path | None = None
) -> Options:
    return Options(weights, encoder, encoder_language)


encoder_options = bundle("options", *_encoder)(_options)
method_options = bundle("options", _weights(type=FILE), *_encoder)(_options)


def _model_settings(file: object, method: str = DEFAULT_METHOD) -> tuple[Decorator, ...]:
    return (
        setting("--method", type=METHOD, default=method, help="How to align."),
        *_thresholds,
        _weights(type=file),
        setting("--kind-weights", type=file, help="Weights from `newsalign train --kinds`."),
        *_encoder,
        setting(
            "--no-learning",
            is_flag=True,
            help="Do not let a corrected comment teach its article's other comments.",
        ),
        setting("--cache-mb", type=click.IntRange(1), default=64, help="Memory for fitted models."),
    )


def _models(
    method: str,
    min_confidence: float | None,
    min_passage_confidence: float | None,
    no_learning: bool,
    cache_mb: int,
    kind_weights: Path | None,
    **rest: Any,
) -> "ModelCache":
    from models.discussion.kinds import load_kinds
    from worker.engine.model_cache import ModelCache

    thresholds = UserThresholds(min_confidence, min_passage_confidence)
    loaded = load_method(method, _options(**rest))
    return ModelCache(
        loaded, cache_mb * 2**20, thresholds, not no_learning, load_kinds(kind_weights)
    )


model_options = bundle("models", *_model_settings(FILE))(_models)


def _lazy_options(method: str) -> Decorator:
    """`serve` may need no models, so its weights files need not exist until they are loaded."""
    define = bundle("load_models", *_model_settings(Path, method))
    return define(lambda **settings: partial(_models, **settings))


lazy_model_options = _lazy_options(DEFAULT_METHOD)
# A newcomer types comments in their own words, which the neural method reads best.
demo_model_options = _lazy_options("neural")
