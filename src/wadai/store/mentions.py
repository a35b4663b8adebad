"""Every account that a result's posts name, as an author or in their text."""

import polars as pl

from wadai.core.parquet import scan
from wadai.store.layout import Store

# Wider than any platform's own rule, as a name that is missed here could be published.
_NAME = r"[A-Za-z0-9_](?:[A-Za-z0-9_.+-]*[A-Za-z0-9_])?"
_PATH = r"(?:u|user|profile|t\.me|x\.com|twitter\.com|instagram\.com)/"
_SIGN = rf"[@＠]|(?:^|[^A-Za-z0-9@＠]){_PATH}"  # not \b, as Japanese may touch a mention
_EMAIL = rf"{_NAME}@{_NAME}\.[A-Za-z]{{2,}}"
ANY_MENTION = rf"{_EMAIL}|(?:{_SIGN})(?:{_NAME}(?:@{_NAME})?|\w+)"


def account_names(store: Store) -> pl.Series:
    """Return the distinct names of authors, of mentioned or deleted accounts, and of users."""
    names = [store.table("users")["user"]] if store.has_table("users") else []
    for part in store.parts:
        posts = scan(part).select("user", "text").collect()
        mentions = posts["text"].str.extract_all(f"(?i){ANY_MENTION}").explode().unique()
        names += [posts["user"].unique(), mentions.str.replace(f"(?i)^(?:{_SIGN})", "")]
    if (deletions := store.deletions()).has("account"):  # others may still use it as a word
        from wadai.text.corpus import Corpus  # brings Numba, which opening a result does not need

        words = Corpus.open(store.corpus_folder).spellings.str.strip_prefix("#")
        names.append(words.filter(deletions.has_accounts(words)))
    return pl.concat(names).drop_nulls().unique()
