"""Japanese as an analyst reads it: nouns, and the verbs and adjectives that tell something."""

from functools import partial

import numpy as np
import polars as pl

from wadai.core.arrays import Ints
from wadai.text.cleaning import change_where
from wadai.text.languages import spaced
from wadai.text.languages.japanese_joins import (
    IS_WANTED_NOUN,
    SCRAP,
    SEAM,
    continues_row,
    find_joins,
    join,
    traits_of,
)
from wadai.text.languages.mecab import (
    HIRAGANA,
    KANJI,
    KATAKANA,
    LETTERS,
    Pos,
    analyse,
    base_forms,
    is_a,
    spelt,
)
from wadai.text.pieces import FILLER, LINKS, LOOSE, NOMINAL, OPENS, Pieces, cut_tokens
from wadai.text.stop_words import JAPANESE
from wadai.text.tokens import Tokens

# Verbs and adjectives that go with any subject.
_LIGHT = """
    できる 出来る 言う 思う おもう 見る 行く 来る くれる もらう あげる しまう しれる わかる 分かる
    知る つける かける すぎる 過ぎる いける なれる 出る 入る 持つ 使う 考える 感じる 違う ござる
    くださる 下さる いただく 頂く いたす 致す なさる 無い 良い 多い ほしい 欲しい すごい 凄い
"""
_GODAN = dict(zip("うくぐすつぬぶむる", "わかがさたなばまら", strict=True))

_inflects = is_a(Pos.VERB, Pos.ADJECTIVE) & pl.col("entry").is_not_null()
# A verb of two kana is more often a scrap of slang than a verb.
_is_light = pl.col("base").is_in(_LIGHT.split()) | pl.col("base").str.contains(
    f"^[{HIRAGANA}]{{1,2}}$"
)
_is_noun = IS_WANTED_NOUN | is_a(Pos.ADVERBIAL_NOUN) & pl.col("entry").is_null()
_fills = is_a(Pos.INTERJECTION, Pos.ADVERB, Pos.OTHER_ADVERB, Pos.ADVERBIAL_NOUN, Pos.PRONOUN)
_affix = is_a(Pos.SUFFIX, Pos.SAHEN_SUFFIX, Pos.PLACE_SUFFIX)
# Titles hold verbs and particles, and MeCab takes a name in hiragana for a string of them.
_is_loose = spelt(f"[{HIRAGANA}]{{1,4}}") | _inflects
_ROLE = (
    pl.when(is_a(Pos.PREFIX) & spelt(f"[{KANJI}{KATAKANA}]+"))
    .then(OPENS)
    .when(_is_noun | (_affix | is_a(Pos.ADVERBIAL_NOUN)) & spelt(f"[{KANJI}{KATAKANA}]+"))
    .then(NOMINAL)
    .when(_fills & spelt(f"[{KATAKANA}]{{2,}}"))  # ニコニコ|動画
    .then(OPENS)
    .when(is_a(Pos.VERB) & spelt(f"{KANJI}+[いきぎしちびみりえけげせてでねべめれ]"))  # 推し|活
    .then(OPENS)
    .when(is_a(Pos.POSSESSIVE, Pos.NUMBER_PREFIX, Pos.NUMBER))  # 福島|第|一|原発
    .then(LINKS)
    .otherwise(0)
)
_NEGATION = {
    "inflects": _inflects,
    "denies": is_a(Pos.AUXILIARY, Pos.ADJECTIVE) & spelt("な(?:い|かっ|く)|ず|ぬ"),
    "polite": is_a(Pos.AUXILIARY) & spelt("ませ"),  # ません
    "carries": is_a(Pos.CONNECTIVE, Pos.HELPING_VERB, Pos.VERB_SUFFIX) & spelt("[てでいれ]|られ"),
}
_KANA = f"[{KATAKANA}]"
# Letters that look like katakana, and are typed or slipped in for them.
_LOOK_ALIKES = [
    (f"({_KANA})べ([^きしくかっ]|$)", "${1}ベ$2"),
    (f"({_KANA})ぺ", "${1}ペ"),
    (f"(^|[^{LETTERS}])へ({_KANA})", "${1}ヘ$2"),
    (f"(^|[^{LETTERS}]|[のはがをに])べ({_KANA})", "${1}ベ$2"),
    (f"ぺ({_KANA})", "ペ$1"),
    (f"({_KANA})一({_KANA})", "${1}ー$2"),
]
_VARIANTS = {"ヴァ": "バ", "ヴィ": "ビ", "ヴェ": "ベ", "ヴォ": "ボ", "ヴ": "ブ"}
_VARIANTS |= {"ウイ": "ウィ", "ウエ": "ウェ", "ウオ": "ウォ", "ヂ": "ジ", "ヅ": "ズ"}
# English -er, -or, -ar, -ty and -ry are written with and without a last long mark.
_OPTIONAL_MARK = f"^{_KANA}{{2,}}(?:[アカガサザタダナバパマヤャラワァィ]|[ラトモゴテサ]リ)ー$"


def cut(texts: pl.Series) -> Pieces:
    """Cut normalised text. Verbs and adjectives come out in their base form."""
    morphemes, kinds = _free_particles(*analyse(mend_look_alikes(texts)))
    kinds = kinds.with_columns(base=_base_forms(kinds)).with_columns(light=_is_light)
    morphemes, kinds = _negate(morphemes, kinds)
    kinds = kinds.lazy().with_columns(noun=_is_noun, role=_ROLE, fills=_fills).collect()
    joins = find_joins(morphemes, kinds, prefixes=True, people=True)
    words, is_noun = join(morphemes, *joins, kinds["noun"].to_numpy())

    joined = {"surface": words.strings[len(kinds) :], "noun": is_noun[len(kinds) :]}
    compounds = pl.DataFrame(joined).with_columns(role=pl.lit(NOMINAL))
    kinds = pl.concat([kinds, compounds], how="diagonal")
    is_japanese = words.matches(f"[{LETTERS}]")
    own = _describe(kinds.filter(is_japanese))
    return cut_tokens(words, (is_japanese, lambda _: own), otherwise=spaced.cut)


def mend_look_alikes(texts: pl.Series) -> pl.Series:
    def mend(texts: pl.Series) -> pl.Series:
        for pattern, mended in _LOOK_ALIKES:
            texts = texts.str.replace_all(pattern, mended)
        return texts

    # Polars finds a few letters quickly, and any of many slowly.
    beside_katakana = partial(change_where, pattern="[ァ-ー][べぺ]|[へべぺ一][ァ-ー]", change=mend)
    return change_where(texts, "[へべぺ一]", beside_katakana)


def usual_letters(strings: pl.Series) -> pl.Series:
    """Write each sound that katakana has two ways to write in one of them."""
    return strings.str.replace_many(_VARIANTS, leftmost=True)


def plain_words(words: pl.Series) -> pl.Series:
    """Return one spelling for each of the ways to write a word in katakana."""
    words = usual_letters(words)
    return change_where(words, _OPTIONAL_MARK, lambda marked: marked.str.strip_suffix("ー"))


def _describe(kinds: pl.DataFrame) -> Pieces:
    written = pl.col("surface").str.replace_all(SEAM, "").str.replace_all("ー{2,}", "ー")
    word = pl.col("word")
    is_stop = word.is_in(JAPANESE.implode()) | pl.col("light").fill_null(False)
    is_word = (pl.col("noun") | pl.col("base").is_not_null() | pl.col("fills")).fill_null(False)
    is_filler = is_stop | pl.col("fills").fill_null(False) & ~pl.col("noun")
    # A lone kanji that says little by itself may still be part of a name: 東日本, 日テレ.
    role = (
        pl.when((is_stop | word.str.contains(SCRAP)) & ~word.str.contains(f"^{KANJI}$"))
        .then(pl.col("role") & LINKS)
        .otherwise("role")
    )
    texts, words, roles = (
        kinds.lazy()
        .with_columns(word=pl.coalesce("base", written))
        .select(
            pl.col("surface").str.split(SEAM),
            pl.when(is_word & ~word.str.contains(SCRAP)).then(word),
            role | is_filler.cast(pl.UInt8) * FILLER | _is_loose.cast(pl.UInt8) * LOOSE,
        )
        .collect()
    )
    return Pieces.of_words(texts, words, roles.to_numpy())


def _base_forms(kinds: pl.DataFrame) -> pl.Series:
    places = kinds.select(_inflects).to_series().arg_true()
    bases = base_forms(kinds["entry"].gather(places))
    return kinds["surface"].clear(len(kinds)).scatter(places, bases)


def _free_particles(morphemes: Tokens, kinds: pl.DataFrame) -> tuple[Tokens, pl.DataFrame]:
    """Cut the nouns in which ipadic has a kanji and が, as they swallow the end of a name."""
    stuck = kinds.select(spelt(f"{KANJI}が") & is_a(Pos.SAHEN, Pos.COMMON)).to_series()
    if not stuck.any():
        return morphemes, kinds
    surface = pl.col("surface")
    noun = pl.when(stuck).then(surface.str.head(1)).otherwise(surface)
    kinds = pl.concat([kinds.with_columns(noun.alias("surface")), analyse(pl.Series(["が"]))[1]])
    after = np.flatnonzero(stuck.to_numpy()[morphemes.ids]) + 1
    offsets = morphemes.offsets + np.searchsorted(after, morphemes.offsets, side="right")
    return Tokens(kinds["surface"], offsets, np.insert(morphemes.ids, after, len(stuck))), kinds


def _negate(morphemes: Tokens, kinds: pl.DataFrame) -> tuple[Tokens, pl.DataFrame]:
    """Give a verb or adjective that is denied a base form of its own: 動きません is 動かない."""
    trait, inside = traits_of(morphemes, kinds, **_NEGATION), continues_row(morphemes)
    denial = inside & (trait("denies") | trait("polite"))
    for _ in range(3):  # 動い|て|い|ない
        denial |= inside & trait("carries") & np.roll(denial, -1)
    places = np.flatnonzero(trait("inflects") & np.roll(denial, -1))
    denied, kind = np.unique(morphemes.ids[places], return_inverse=True)
    added = kinds[denied]
    bases = pl.Series(map(_negative, added["base"], added["surface"]), dtype=pl.String)
    kinds = pl.concat([kinds, added.with_columns(base=bases)], rechunk=True)
    ids: Ints = morphemes.ids.copy()
    ids[places] = len(morphemes.strings) + kind
    return Tokens(kinds["surface"], morphemes.offsets, ids), kinds


def _negative(base: str, written: str) -> str:
    stem, last = base[:-1], base[-1]
    if base.endswith("する") and written != stem + "ら":
        return base[:-2] + "しない"
    if last == "い":
        return stem + "くない"
    if last == "る" and written == stem:  # 揺れる, but not 止まる
        return stem + "ない"
    return stem + _GODAN.get(last, last) + "ない"
