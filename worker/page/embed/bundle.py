"""The script as it is served."""

import functools
import re
from pathlib import Path

from rjsmin import jsmin

from worker.page.embed.fingerprints import SYMBOL
from worker.results import to_json

_SCRIPT = Path(__file__).with_name("script")
_PARTS = "tag blocks sentences elements spots tabbing margin quoting panel overlay main"
_CSS_PADDING = re.compile(r"/\*.*?\*/|\n *|(?<=[:;{,]) | (?=[{}])")


@functools.cache
def script() -> bytes:
    """The script's parts and the constants that they need, in one scope of their own."""
    styles = _CSS_PADDING.sub("", (_SCRIPT / "overlay.css").read_text("utf-8"))
    constants = b"const STYLES = %b, SYMBOL = %b;" % (to_json(styles), to_json(SYMBOL))
    parts = b"\n".join((_SCRIPT / f"{name}.js").read_bytes() for name in _PARTS.split())
    # jsmin misreads a regular expression straight after `=>`, and a template within a template.
    return bytes(jsmin(b'(() => { "use strict"; %b\n%b })();' % (constants, parts)))
