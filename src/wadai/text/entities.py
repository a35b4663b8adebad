"""Hashtags, mentions and URLs by the rules of X's twitter-text, as Polars patterns.

The patterns have no captures or look-around, so they run as one automaton. Apply them to text
as it was written: NFKC first would turn the ～ inside a tag into a ~ that ends it.
"""

import polars as pl

_EDGE = r"(?-u:\b)"  # ASCII only, so Japanese may touch a name or an address
_LABEL = r"[a-zA-Z0-9][a-zA-Z0-9_-]*"
_LATIN = r"a-zA-Z0-9À-ÖØ-öø-ɏЀ-ӿ"
# Without a scheme, an address needs a common ending, or a country's ending and a path:
# "the end.It was" is a missing space far more often than a site in Italy.
_ENDING = "(?:com|net|org|gov|edu|mil|info|biz|app|dev|xyz|social|news|blog|jp|uk|io|tv|ly|fm|gg)"
_PATH = (
    rf"(?:[{_LATIN}!*';:=+,.$/%#\[\]_~@|&?–-]|\([{_LATIN}_,.%-]*\))*"
    rf"(?:[{_LATIN}=_#/+&-]|\([{_LATIN}_,.%-]*\))"
)
_TAIL = rf"(?::[0-9]+)?(?:[/?]{_PATH}|/)?"

URL = (
    rf"(?:(?i-u:https?)://(?:t\.co/[a-zA-Z0-9]+(?:\?{_PATH})?|{_LABEL}(?:\.{_LABEL})*{_TAIL})"
    rf"|{_EDGE}(?:{_LABEL}\.)+(?:{_ENDING}{_EDGE}{_TAIL}|[a-z]{{2}}/{_PATH}))"
)
_HOST = rf"{_LABEL}(?:\.{_LABEL})+"
_NAME = rf"[{_LATIN}_]+(?:[.-][{_LATIN}_]+)*"
# A name takes in its dots and hyphens, as on Bluesky and Instagram, and a Mastodon host.
MENTION = "|".join(
    [
        rf"(?:(?-u:\B)|{_EDGE}RT)[@＠]{_NAME}(?:@{_HOST})?",
        rf"/?{_EDGE}u/[a-zA-Z0-9_-]{{3,}}",  # Reddit
        r"<@[!&]?[A-Z0-9]+>",  # Discord and Slack
        r"(?:^|\s|/|回复|回覆)@\p{Han}[\p{Han}a-zA-Z0-9_-]{1,29}(?:[:：\s]|$)",  # Weibo
        r"^@[ぁ-ー一-龥가-힣ก-๎][ぁ-ー一-龥가-힣ก-๎a-zA-Z0-9_.-]+\s",  # a reply on YouTube
    ]
).join(["(?:", ")"])
EMAIL = rf"[a-zA-Z0-9][a-zA-Z0-9._%+-]*[@＠]{_HOST}"
ENTITY_SIGN = r"[@＠/]|\.[a-z]"  # each address and mention has one, and it is quick to find
REPOST_PREFIX = r"^RT\s@[a-zA-Z0-9_]+(?:(?:[.@-][a-zA-Z0-9_]+)*:)?\s?"

_TAG_CHARACTER = r"\p{L}\p{M}\p{Nd}_\u200c\u200d\ua67e\u05be\u05f3\u05f4～〜゛゜゠・〃\u0f0b\u0f0c·"
# A candidate takes in the character before or after it that would forbid it.
_CANDIDATE = rf"[[{_TAG_CHARACTER}&]--[\ufe0e\ufe0f]]?[#＃][{_TAG_CHARACTER}]+(?:[#＃]|://)?"


def hashtags(text: pl.Expr) -> pl.Expr:
    """Return each text's hashtags, normalised, in order and without repeats."""
    marked = pl.when(text.str.contains("[#＃]")).then(text)  # nulls skip the slower pattern
    found = pl.element()
    valid = found.str.contains(r"^[#＃][^\ufe0f\u20e3][^#＃:]*$") & found.str.contains(
        r"[\p{L}\p{M}]"
    )
    tags = marked.str.extract_all(f"{URL}|{_CANDIDATE}").list.filter(valid)
    return normalise_hashtags(tags).fill_null([])


def normalise_hashtags(tags: pl.Expr) -> pl.Expr:
    """Drop the hash sign, fold width and case, and remove repeats from lists of tags."""
    folded = pl.element().str.normalize("NFKC").str.strip_chars("# ").str.to_lowercase()
    return tags.list.eval(folded).list.filter(pl.element() != "").list.unique(maintain_order=True)
