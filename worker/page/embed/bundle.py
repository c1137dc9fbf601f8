"""The script as it is served."""

import functools
from pathlib import Path

from worker.results import to_json

_SCRIPT = Path(__file__).with_name("script")
_SCRIPT_PARTS = ("sentences", "elements", "margin", "panel", "overlay", "main")


@functools.cache
def script() -> bytes:
    """The script's parts and its style sheet, in one scope of their own."""
    styles = to_json((_SCRIPT / "overlay.css").read_text("utf-8"))
    parts = b"\n".join((_SCRIPT / f"{name}.js").read_bytes() for name in _SCRIPT_PARTS)
    return b'(() => {\n"use strict";\nconst STYLES = %b;\n\n%b})();\n' % (styles, parts)
