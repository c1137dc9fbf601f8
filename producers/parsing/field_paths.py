"""JMESPath expressions that find our fields in another system's records."""

from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.functions import Functions

from producers.errors import RejectedError

ARTICLE_FIELDS = (
    "id", "url", "title", "text", "sentences", "language", "created_at", "updated_at", "hidden",
    "withdrawn", "deleted", "related", "paragraphs",
)  # fmt: skip
COMMENT_FIELDS = (
    "id", "article_id", "article_url", "text", "parent_id", "created_at", "updated_at", "hidden",
    "deleted",
)  # fmt: skip


class FieldPath:
    def __init__(self, field: str, expression: str) -> None:
        """Raises ValueError if `expression` is not JMESPath."""
        self.field, self.expression = field, expression
        self._compiled = jmespath.compile(expression)
        nodes = list(_nodes(self._compiled.parsed))
        for node in nodes:
            is_call = node["type"] == "function_expression"
            if is_call and node["value"] not in Functions.FUNCTION_TABLE:
                raise ValueError(f"JMESPath has no function {node['value']}()")
        self.names: list[str] = [node["value"] for node in nodes if node["type"] == "field"]
        self._is_name = nodes[0]["type"] == "field"

    def find(self, record: dict[str, Any]) -> Any:
        if self._is_name:  # most paths are plain names, and the interpreter is 50 times slower
            return record.get(self.names[0])
        try:
            return self._compiled.search(record)
        except (JMESPathError, TypeError, ValueError, OverflowError, RecursionError):
            # The library's message would quote the record.
            detail = f"`{self.field}` cannot be worked out from a value of this type"
            raise RejectedError("invalid_field", detail) from None


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
        for child in node["children"]:
            yield from _nodes(child)
