"""The table of methods. Each is imported only when it is asked for."""

import importlib
from dataclasses import replace

from models.interface import NO_TOPIC, ArticleText, Example, Method, Options, SetupError

METHODS = {
    "default": "models.methods.default:Default",
    "neural": "models.methods.neural:Neural",
    "paper": "models.methods.paper:Paper",
}
DEFAULT_METHOD = "default"


def load_method(name: str = DEFAULT_METHOD, options: Options | None = None) -> Method:
    if name not in METHODS:
        raise SetupError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    module, _, factory = METHODS[name].partition(":")
    method: Method = getattr(importlib.import_module(module), factory)(options or Options())
    return method


def warm_up(method: Method) -> None:
    """Import and compile all that aligning needs, which takes up to a minute the first time."""
    sentences = ["Bus fares rise in May.", "The library closes.", "Fares doubled.", "Books go."]
    article = ArticleText("", "en", "", sentences, [NO_TOPIC] * len(sentences))
    method = method.for_language(article.language)
    article = replace(article, topics=method.divide(article))
    model = method.load(article, method.fit(article, sentences))
    model.learn([Example(sentences[0], "passage", 0)]).match(f"> {sentences[0]}")
