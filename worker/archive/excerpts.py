"""Shortening a text for a list."""


def excerpt(text: str, characters: int = 90) -> str:
    line = " ".join(text.split())
    if len(line) <= characters:
        return line
    cut = line.rfind(" ", characters // 2, characters)
    return line[: cut if cut > 0 else characters] + "…"
