"""Tells HTML's tags from other text in angle brackets, which a parser would take for tags."""

import re

BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr html legend li main menu nav
    ol p pre section summary table tbody tfoot thead tr ul""".split()  # noqa: SIM905
)
# What lies in these is not shown, or only by a browser that lacks the element.
UNSEEN = frozenset(
    """audio button canvas datalist iframe noembed noframes noscript object script select style svg
    template textarea title video""".split()  # noqa: SIM905
)
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())  # noqa: SIM905
# A parser reopens these in each new block, so that n of them can make n² elements.
_FORMATTING = frozenset("b big code em font i nobr s small strike strong tt u".split())  # noqa: SIM905
_INLINE = frozenset(
    """a abbr acronym bdi bdo cite colgroup del dfn head ins kbd label mark option picture q rb rp
    rt ruby samp span spoiler sub sup td th time var o:p""".split()  # noqa: SIM905
)
_ELEMENTS = BLOCKS | UNSEEN | _VOID | _FORMATTING | _INLINE
_DEEPEST = 500  # a parser's time for each tag grows with the number of open elements

# A whole tag or comment, or else a lone "<". Capping the attributes keeps the scan linear.
_ANGLE = re.compile(
    r"""<!--(?:(?!<!--).)*?-->|<!doctype[^<>]*+>|<\?xml[^<>]*+>|<!\[(?:end)?if[^<>]*+>
    |<(?P<slash>/?)(?P<name>[a-z][\w:-]*+)(?=[\s/>])
    (?P<attributes>(?>(?:[\s/]*+[^\s/<>=]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s<>]*+))?){0,40}))
    [\s/]*+>|<""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_QUOTED_VALUE = re.compile(r"""=\s*+["']""")
_FIRST_ATTRIBUTE = re.compile(
    r"\s*+(?:$|[\w:-]++=|(?:data-|aria-|hidden|itemscope|controls|open|async|defer|reversed"
    r"|allowfullscreen|autoplay|nowrap|noshade|disabled|selected|class|style))",
    re.IGNORECASE,
)


def tag_names(source: str) -> set[str]:
    """The names of the tags that are markup, with "!" for comments."""
    return {_name(angle) for angle in _ANGLE.finditer(source) if _is_markup(angle)}


def as_html(source: str) -> list[str]:
    """Escape each "<" that is text, and split the source if it is nested too deep.

    A <script> or <title> that is never closed is someone talking about one. As markup, it would
    hide all that follows.
    """
    angles = list(_ANGLE.finditer(source))
    closed = {_name(angle) for angle in angles if angle["slash"]}
    parts: list[list[str]] = [[]]
    unclosed: list[str] = []
    done = 0
    for angle in angles:
        name, tag = _name(angle), angle[0]
        if name in UNSEEN and name not in closed and angle["attributes"] and _is_markup(angle):
            tag = " "
        elif (name in UNSEEN and name not in closed) or not _is_markup(angle):
            tag = tag.replace("<", "&lt;")
        elif name == "!":
            tag = ""
        else:
            if name in _FORMATTING or name not in _ELEMENTS:  # x- disables the parser's rules
                tag = f"<{angle['slash']}x-{tag[angle.start('name') - angle.start() :]}"
            if not angle["slash"] and name not in _VOID:
                unclosed.append(name)
            elif unclosed[-1:] == [name]:
                unclosed.pop()
        parts[-1].append(source[done : angle.start()])
        if len(unclosed) > _DEEPEST:
            parts.append([])
            unclosed = [name]
        parts[-1].append(tag)
        done = angle.end()
    parts[-1].append(source[done:])
    return ["".join(part) for part in parts]


def _is_markup(angle: re.Match[str]) -> bool:
    """Tell `<b>` and `<my-embed id=1>` from `List<String>`, `a<b and c>d` and `<3`."""
    if angle["name"] is None:
        return angle[0] != "<"
    name, attributes = _name(angle), angle["attributes"]
    if angle["slash"] or _QUOTED_VALUE.search(attributes):
        return True
    is_element = name in _ELEMENTS or "-" in name or "=" in attributes
    return is_element and bool(_FIRST_ATTRIBUTE.match(attributes))


def _name(angle: re.Match[str]) -> str:
    return (angle["name"] or "!").lower()
