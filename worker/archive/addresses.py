"""The key under which an article is found by the address of its page."""

from producers.parsing.urls import normalise_url, page_of


def address_key(address: str) -> str | None:
    """The same for every spelling and view of a page, and None for what is no web address."""
    try:
        return "".join(page_of(normalise_url(address)))
    except ValueError:
        return None
