"""Turns text into rows. A kernel looks up cached words, and Python analyses the new ones."""

import functools
import math
import secrets
import struct
import sys
from collections.abc import Iterable, Iterator

import numpy as np

from models.arrays import Ints, Keys, compiled, inlined
from models.text.tokens import KEY, PIECE, RARITY, STOP, Texts, key_of
from models.text.words.language import Language, language
from models.text.words.segmentation import LONGEST_WORD

_ROW = struct.Struct("=2q")
_SLOT = struct.Struct("=q32s")  # a chunk's hash, and two rows; one that is not used is all -1
_CACHE_SLOTS = 2**17  # for each language
_PROBES = 4  # A chunk may be in any of this many slots. If all are taken, it evicts the last.
# A chunk is a run of other bytes than these. Most chunks are one word.
_SEPARATES = np.isin(np.arange(256), [*range(33), *b'!"#$%&()*+,-./:;<=>?@[\\]^_`{|}~'])
_STOP, _COMMA, _HYPHEN, _AMPERSAND, _SHARP, _PLUS = b".,-&#+"
_MIXER = 0x2545F4914F6CDD1D
# Several texts are scanned as one. A byte that UTF-8 never has ends each, and has a key of its own.
_END, _END_KEY = b"\xff", 2**62
_SCAN_BYTES = 4096  # A longer scan would miss the cache more often for a new word.


class Tokenizer:
    def __init__(self, language: Language) -> None:
        self.language = language
        self._cache = np.zeros((_CACHE_SLOTS, 5), np.int64)  # in the layout of _SLOT
        self._salt = secrets.randbits(63)  # so that nobody can write a word with another's hash
        self._word_rows = functools.lru_cache(_CACHE_SLOTS // 4)(self._rows_with_parts)

    def rows(self, text: str) -> Keys:
        return self._rows(self._encode(text))

    def texts(self, texts: Iterable[str], most_rows: int = sys.maxsize) -> Texts:
        parts = [_divide(self._rows(scan), most_rows) for scan in self._scans(texts)]
        rows, lengths = map(np.concatenate, zip(*parts, strict=True))
        return Texts(rows, np.append(0, lengths.cumsum()).astype(np.int32))

    def word(self, word: str) -> tuple[int, int]:
        """The key and the rarity of a word, as `language.words` or `language.spans` cuts it."""
        return _ROW.unpack_from(self._word_rows(word.lower()))

    def _scans(self, texts: Iterable[str]) -> Iterator[bytes]:
        scan = b""
        for text in texts:
            if len(scan) > _SCAN_BYTES:
                yield scan
                scan = b""
            scan += self._encode(text) + b" %b " % _END
        yield scan

    def _encode(self, text: str) -> bytes:
        return self.language.readable(text).encode(errors="replace")

    def _rows(self, data: bytes) -> Keys:
        rows, gaps = _scan(data, self._cache, self._salt)
        if gaps is None:
            return rows
        parts: list[bytes] = []
        known, done = rows.tobytes(), 0
        for start, stop, row, digest, slot in gaps.tolist():
            parts += known[done : row * _ROW.size], self._chunk_rows(data[start:stop], digest, slot)
            done = row * _ROW.size
        return np.frombuffer(bytearray().join([*parts, known[done:]]), np.int64).reshape(-1, 2)

    def _chunk_rows(self, chunk: bytes, digest: int, slot: int) -> bytes:
        if chunk.isalnum() and len(chunk) <= LONGEST_WORD:  # the usual case
            rows = self._word_rows(chunk.decode().lower())
        elif chunk == _END:
            rows = _ROW.pack(_END_KEY, 0)
        else:
            rows = b"".join(map(self._word_rows, self.language.split(chunk.decode().lower())))
        if len(rows) <= 2 * _ROW.size:
            _SLOT.pack_into(
                self._cache.data, slot * _SLOT.size, digest, rows.ljust(2 * _ROW.size, b"\xff")
            )
        return rows

    def _rows_with_parts(self, word: str) -> bytes:
        return b"".join(map(self._own_rows, [word, *self.language.parts(word)]))

    def _own_rows(self, word: str) -> bytes:
        stem = self.language.stem(word)
        rarity = round(-100 * math.log10(self.language.frequency(word)))
        if self.language.is_stop_word(word):
            return _ROW.pack(key_of(stem, STOP), rarity)
        rows = _ROW.pack(key_of(stem), rarity)
        for piece in self.language.pieces(word, stem):
            rows += _ROW.pack(key_of(piece, PIECE), rarity)
        return rows


@inlined
def _is_letter(data: bytes, at: int) -> bool:
    return 0 <= at < len(data) and 97 <= data[at] | 32 <= 122


@inlined
def _may_be_in_word(data: bytes, at: int) -> bool:
    """Tell if `split_words` may keep this mark, as in "3.5", "F.B.I", "F-35", "AT&T" and "C++"."""
    mark, after = data[at], data[at + 1] if at + 1 < len(data) else 0
    follows_letter, precedes_digit = _is_letter(data, at - 1), 48 <= after <= 57
    follows_initial = follows_letter and not _is_letter(data, at - 2)
    if mark in (_STOP, _COMMA):
        return precedes_digit or after > 127 or (follows_initial and _is_letter(data, at + 1))
    if mark in (_SHARP, _PLUS):
        return follows_initial or (at > 0 and data[at - 1] in (_SHARP, _PLUS))
    return follows_letter and (mark == _AMPERSAND or (mark == _HYPHEN and precedes_digit))


@compiled
def _scan(data: bytes, known: Keys, salt: int) -> tuple[Keys, Keys | None]:
    """Return the cached chunks' rows, and each other chunk's start, end, row, hash and slot."""
    size = len(data)
    rows, gaps = np.empty((size + 1, 2), np.int64), np.empty((size // 2 + 1, 5), np.int64)
    used = missing = start = 0
    digest = salt
    for at in range(size + 1):
        byte = data[at] if at < size else 0
        if not _SEPARATES[byte] or (byte > 32 and _may_be_in_word(data, at)):
            lower = byte | 32 * (65 <= byte <= 90)
            digest = (digest ^ digest >> 29 ^ lower) * _MIXER
            continue
        if at > start:
            for probe in range(_PROBES):
                slot = ((digest >> 32) + probe) & (len(known) - 1)
                if known[slot, 0] == digest or known[slot, 0] == 0:
                    break
            if known[slot, 0] == digest:
                for column in (1, 3):
                    rows[used, 0], rows[used, 1] = known[slot, column], known[slot, column + 1]
                    used += known[slot, column] >= 0
            else:
                for column, value in enumerate((start, at, used, digest, slot)):
                    gaps[missing, column] = value
                missing += 1
        start, digest = at + 1, salt
    return rows[:used], (gaps[:missing] if missing else None)


@compiled
def _divide(rows: Keys, most_rows: int) -> tuple[Keys, Ints]:
    """Return the first rows of each text, and how many each has."""
    lengths, text, kept = np.zeros(np.count_nonzero(rows[:, KEY] == _END_KEY), np.int32), 0, 0
    for row in range(len(rows)):
        if rows[row, KEY] == _END_KEY:
            text += 1
        elif lengths[text] < most_rows:
            rows[kept, KEY], rows[kept, RARITY] = rows[row, KEY], rows[row, RARITY]
            kept += 1
            lengths[text] += 1
    return rows[:kept].copy(), lengths


def tokenizer_for(tag: str) -> Tokenizer:
    return _tokenizer(language(tag))


_tokenizer = functools.lru_cache(maxsize=64)(Tokenizer)
