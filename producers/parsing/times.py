"""Times as comment systems write them."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from email.utils import parsedate_to_datetime

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"[0-9]{1,20}(\.[0-9]{1,20})?")
# These are 1980 and 2200, in seconds. The span is narrow enough for a count's size to tell its
# unit, and to leave out what only looks like a count: 20250314, or a spreadsheet's 45730.8.
_EARLIEST, _LATEST = 315_532_800, 7_258_118_400
_PER_SECOND = (1, 10**3, 10**6, 10**9)
# MySQL's zero date, as it is written, and as PHP, Java and Go turn it into a time.
_NO_TIME = re.compile(
    r"""0*(\.0+)?
    |(0000[-/]00[-/]00|-0{2,5}1-11-30|0002-11-30|0000-01-01|(\w{3},\ )?30\ Nov\ -0{2,3}1)([T\ ].*)?
    |0001-01-01([T\ ]00:00:00(\.0+)?(Z|\+00:00)?)?
    |-62(169984000|167219200|135596800)(000)?""",
    re.VERBOSE,
)
_OFFSET = re.compile(r" ?(?:GMT|UTC)?([+-][0-9]{2}):?([0-9]{2})(?: \([\w ]*\))?$")
_NO_ZONE = re.compile(r"(-0000| [0-9]{1,2}(:[0-9]{2}){1,2}( [0-9]{4})?)$")
_LONGEST = 100  # characters


def parse_time(value: object) -> datetime | None:
    """ISO 8601, RFC 2822 or a count since 1970, in UTC. Raises ValueError for anything else."""
    if value is None or value is False:
        return None
    if len(text := str(value).strip()) > _LONGEST:
        raise ValueError("too long for a time")
    if _NO_TIME.fullmatch(text):
        return None
    if _NUMBER.fullmatch(text):
        return _since_1970(Decimal(text))
    try:
        time = datetime.fromisoformat(text.removesuffix(" UTC").replace("/", "-", 2))
    except ValueError:
        time = _from_rfc_2822(text)
    try:
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except OverflowError as error:
        raise ValueError(error) from None


def _from_rfc_2822(text: str) -> datetime:
    text = _OFFSET.sub(r" \1\2", text)
    try:
        time = parsedate_to_datetime(text)
    except (OverflowError, IndexError) as error:
        raise ValueError(error) from None
    # The library passes over what it does not know, such as CET or PM.
    if re.search(r"(?i)\b[ap]m\b", text) or not (time.tzinfo or _NO_ZONE.search(text)):
        raise ValueError("not a time as mail has it")
    return time


def _since_1970(count: Decimal) -> datetime:
    for unit in _PER_SECOND:
        if _EARLIEST * unit <= count < _LATEST * unit:
            return _EPOCH + timedelta(microseconds=int(count * 10**6 / unit))
    raise ValueError("not a count of seconds, or of their thousandths, since 1970")


def format_time(time: datetime) -> str:
    return time.isoformat().replace("+00:00", "Z")


def from_milliseconds(timestamp: int) -> datetime:
    """A Kafka record's timestamp. Producers can set it to anything, so it is kept in bounds."""
    return _EPOCH + timedelta(milliseconds=min(max(timestamp, 0), _LATEST * 1000))
