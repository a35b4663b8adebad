"""A headline: the sentence from a group's posts that best says what happened."""

import numpy as np
import polars as pl

LONGEST = 200  # characters
_TRIMMINGS = (
    r"https?://\S+|(?m)^(?:[\s“\"]*(?:RT\s+)?@[\w.@-]+(?::|[ \t]|$))+|(?m)(?:\s+[#＃@]\w+){2,}\s*$"
)
_QUOTED = r"(?:RT |[“\"])@[\w.@-]+:"
# A full stop ends a sentence only after some lower-case letters or a long word, unlike "Sen.".
_SENTENCE = r"""(?m).*?(?:(?:(?:[\p{Ll}\d)-]{3}|\p{Lu}{4})[.…]+|[!?])["”’]?\s|[。！？]+」?|$)"""
_FINISHED = r"[.!。！]$"
# A word's edge in the Unicode sense makes a search several times slower.
_OF_ONESELF = r"(?i-u:\b(?:i|my|me|we|our|you|your)\b)|[私僕俺我]"
_URGING = r"(?i-u:\b(?:must|should|needs?|let's|please|hope)\b)|べき|ましょう|ください"
_PAST = r"(?-u:[a-z]{3}ed\b)|した|された"
_LEANING = (
    r"^(?i-u:(?:he|she|they|it|his|her|their|th[eo]se|that|this|and|but|so)\b)"
    r"|^\p{Ll}+ |^[•*・]"
)
_REPORTING = r"(?i-u:\b(?:today|tonight|this (?:morning|week|day)|just|breaking)\b)|速報|本日|今日"


def choose_headlines(posts: pl.DataFrame, words: pl.DataFrame) -> pl.DataFrame:
    """Return `group` and `headline`, from each group's typical `text`s and its `words`.

    A sentence scores by the words that it holds, against its length. Questions, appeals, fragments
    and sentences about the writer are reactions more often than reports, and score less, as do
    those that lean on the sentence before or pile up hashtags. One that is finished, in the past
    tense or says when scores more.
    """
    text, word, sentence = pl.col("text"), pl.col("word"), pl.col("headline")
    text = text.str.replace_all(_TRIMMINGS, " ").str.replace_all(_QUOTED, "\n")
    sentences = (
        posts.select("group", headline=text.str.extract_all(_SENTENCE))
        .explode("headline")
        .with_columns(
            sentence.str.replace_all(r"\s{2,}|[^\S ]", " ")
            .str.strip_chars(" :-–—|")
            .str.strip_prefix(".")
        )
        .filter(sentence != "")
        .with_row_index("order")
        .with_columns(plain=sentence.str.normalize("NFKC").str.to_lowercase())
    )
    stems = (
        words.select("group", word=pl.col("words").str.to_lowercase().str.split(" "))
        .explode("word")
        .filter(word != "")
        .select(
            "group",
            stem=word.str.replace_all("_", " ").str.replace(
                r"([a-z]{4})(?:s|ed|ing)$|([\p{Han}]\p{Hiragana}*)\p{Hiragana}$", "$1$2"
            ),
            weight=1 / (pl.int_range(pl.len()).over("group") + 1).sqrt(),
        )
        .filter(pl.struct("group", pl.col("stem").str.strip_prefix("#")).is_first_distinct())
    )
    found = sentences.select("group", "order", "plain").join(
        stems, on="group", maintain_order="left_right"
    )
    found = found.filter(pl.col("plain").str.contains(pl.col("stem"), literal=True))
    held = np.bincount(found["order"].to_numpy(), found["weight"].to_numpy(), len(sentences))
    size = sentence.str.len_bytes()  # which says about as much in any script
    score = (
        (pl.lit(pl.Series(held)) + 0.01)
        * (size / 45).clip(0, 1)
        / size.clip(110).sqrt()
        * (1 - 0.25 * (sentence.str.len_chars() > LONGEST))
        * (1 - 0.4 * sentence.str.contains(r"[?？]$"))
        * (1 + 0.25 * sentence.str.contains(_FINISHED))
        * 0.8 ** (sentence.str.count_matches("[#＃]").clip(1) - 1)
        * (1 - 0.25 * sentence.str.contains(_OF_ONESELF))
        * (1 - 0.4 * sentence.str.contains(_LEANING))
        * (1 - 0.3 * sentence.str.contains(_URGING))
        * (1 + 0.2 * sentence.str.contains(_PAST))
        * (1 + 0.3 * sentence.str.contains(_REPORTING))
    )
    best = sentences.sort("group", -score, "order").unique(
        "group", keep="first", maintain_order=True
    )
    cut = sentence.str.head(LONGEST - 1).str.replace(r" \S{0,20}$", "") + "…"
    return best.select(
        "group",
        pl.when(sentence.str.len_chars() > LONGEST).then(cut).otherwise(sentence).alias("headline"),
    )
