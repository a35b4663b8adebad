"""Which language a text is in, judged by its script."""

import polars as pl

from wadai.core.errors import WadaiError
from wadai.text.languages.chinese import is_chinese
from wadai.text.languages.korean import KOREAN
from wadai.text.languages.mecab import LETTERS
from wadai.text.languages.thai import THAI

EXTRAS = KOREAN, THAI  # each is installed by the extra of its name
# A few such posts among others are cut at spaces, rather than stop the analysis.
_MOST_UNREAD = 0.2


def language_codes(texts: pl.Series) -> pl.Series:
    """Return ja, zh, ko or th; en for any other text with Latin letters; or else null."""
    text = pl.lit(texts)
    codes = [
        pl.when(text.str.contains("[ぁ-ん]{2}")).then(pl.lit("ja")),
        *(pl.when(text.str.contains(f"[{x.letters}]{{2}}")).then(pl.lit(x.code)) for x in EXTRAS),
        pl.when(pl.Series(is_chinese(texts))).then(pl.lit("zh")),
        pl.when(text.str.contains(f"[{LETTERS}]")).then(pl.lit("ja")),
        pl.when(text.str.contains("[a-zA-Z]")).then(pl.lit("en")),
    ]
    return pl.select(pl.coalesce(codes)).to_series()


def require_extras(texts: pl.Series) -> None:
    """Refuse texts of which many are in a language whose analyser is not installed."""
    for language in EXTRAS:
        if language.is_installed:
            continue
        if language.holds(texts, f"[{language.letters}]{{2}}").sum() > _MOST_UNREAD * len(texts):
            raise WadaiError(
                f"Many of the posts are in {language.name}, which needs an extra; install it with "
                f"pip install 'wadai[{language.name.lower()}]'."
            )
