"""Text as it was posted, to text in one spelling."""

import html
import re
import sys
from collections.abc import Callable

import polars as pl

from wadai.text.entities import EMAIL, ENTITY_SIGN, MENTION, REPOST_PREFIX, URL

_R_ESCAPE = r"<U\+([0-9A-Fa-f]{4,8})>"
_SETTLED = "ぁ-ゖァ-ー一-龥가-힣、。「」"  # common characters that normalising leaves alone
_GONE = r"^\[(?:deleted|removed)\]$"  # what Reddit leaves of a post


def content(texts: pl.Series) -> pl.Series:
    """Remove the repost marker, addresses and mentions: what is left is the same in every copy."""
    texts = texts.fill_null("").str.replace(f"{REPOST_PREFIX}|{_GONE}", "")
    entity = f"{EMAIL}|{URL}|{MENTION}"
    texts = change_where(texts, ENTITY_SIGN, lambda some: some.str.replace_all(entity, " "))
    return texts.str.strip_chars()


def only_with(texts: pl.Series, letters: str) -> pl.Series:
    """Empty the texts that have none of some `letters`, which lie beyond ASCII."""
    wide = texts.set(texts.str.len_bytes() == texts.str.len_chars(), "")  # far quicker to tell
    return wide.set(~wide.str.contains(f"[{letters}]"), "")


def change_where(
    strings: pl.Series, pattern: str, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    """Apply a costly change to just the strings that contain `pattern`."""
    places = strings.str.contains(pattern).arg_true()
    return strings.clone().scatter(places, change(strings[places])) if len(places) else strings


def unescape(strings: pl.Series) -> pl.Series:
    """Decode HTML entities, also where an export has escaped them twice."""

    def decode(escaped: pl.Series) -> pl.Series:
        escaped = escaped.str.replace_all("&(?:amp;)+", "&")
        return pl.Series([html.unescape(string) for string in escaped], dtype=pl.String)

    return change_where(strings, r"&#?[0-9A-Za-z]+;", decode)


def decode_r_escapes(strings: pl.Series) -> pl.Series:
    """Decode `<U+0001F602>`, as R writes the characters that its locale lacks."""

    def character(found: re.Match[str]) -> str:
        code = int(found[1], 16)
        return chr(code) if code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else " "

    def decode(escaped: pl.Series) -> pl.Series:
        return pl.Series([re.sub(_R_ESCAPE, character, text) for text in escaped], dtype=pl.String)

    return change_where(strings, _R_ESCAPE, decode)


def normalise(strings: pl.Series) -> pl.Series:
    """Return the NFKC, lower-case spelling, with spaces for emoji, controls and line breaks."""

    def fold(rare: pl.Series) -> pl.Series:
        # Emoji go first, as NFKC would turn ™ and 🈵 into letters.
        rare = rare.str.replace_all(r"[\p{Extended_Pictographic}\p{Cc}\s\u200b--[ ]]", " ")
        rare = rare.str.replace_all("[’‘ʼ`´]", "'").str.normalize("NFKC")
        rare = rare.str.replace_all("İ", "i", literal=True)  # its lower case would keep the dot
        return rare.str.replace_all(r"[\p{Inherited}\p{Cf}]", "")  # leftover accents; invisibles

    def lower(unsettled: pl.Series) -> pl.Series:
        return change_where(unsettled, f"[^ -~{_SETTLED}]|`", fold).str.to_lowercase()

    return change_where(strings, f"[^ -~{_SETTLED}]|[A-Z`]", lower)
