"""Before Python 3.11.5, as on Debian 12, `re` gets a possessive group wrong. `(?>…)` works."""

import re
import sys

import models.methods.default
import worker.commands.load
from producers.files import inputs
from worker.server import application


def test_no_pattern_of_re_has_a_possessive_group():
    packages = {each.__name__.split(".")[0] for each in (models, worker, inputs, application)}
    ours = [module for name, module in sys.modules.items() if name.split(".")[0] in packages]
    patterns = [p for module in ours for p in vars(module).values() if isinstance(p, re.Pattern)]
    possessive = re.compile(r"(?<!\\)\)(?:[*+?]|\{[0-9,]+\})\+")
    assert len(patterns) > 50
    assert [p for p in patterns if possessive.search(str(p.pattern))] == []
