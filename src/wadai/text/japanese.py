"""Japanese nouns: MeCab cuts the text, and array rules choose and rejoin the pieces."""

import sys
import threading
from typing import Any

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools
from wadai.text.stop_words import JAPANESE
from wadai.text.tokens import Tokens

_KANJI, _KATAKANA, _HIRAGANA = r"\p{Han}", r"\p{Katakana}ー", r"\p{Hiragana}"
LETTERS = _KANJI + _KATAKANA + _HIRAGANA

# ipadic's part-of-speech ids.
_SAHEN, _NAI_STEM, _COMMON, _NA_STEM = 36, 37, 38, 40
_PROPER, _SURNAME, _GIVEN_NAME, _PLACE, _COUNTRY = range(41, 48), 43, 44, 46, 47
_ADJECTIVE, _PREFIX, _NUMBER, _SUFFIX, _COUNTER, _PLACE_SUFFIX = 10, 30, 48, 51, 53, 56


def _is(pattern: str) -> pl.Expr:
    return pl.col("surface").str.contains(f"^(?:{pattern})$")


def _pos(*ids: int) -> pl.Expr:
    return pl.col("pos").is_in(ids)


_published = _pos(_SAHEN, _COMMON, *_PROPER)
_noun = _published | _pos(_NAI_STEM, _NA_STEM)  # adds 問題 and 緊急
_unknown = pl.col("unknown")
_foreign = ~pl.col("surface").str.contains(f"[{LETTERS}]")
_kanji, _kanjis = _is(_KANJI), _is(f"{_KANJI}{{2,}}")
_katakana = _is(f"[{_KATAKANA}]+") & ~_pos(_COUNTER)
_opens = _kanji & (_noun | _unknown | _pos(_PREFIX, _NUMBER, _PLACE_SUFFIX))
_stop = pl.col("surface").is_in(JAPANESE.implode())
# These suffixes fit almost any noun, and would only divide its count.
_free_suffix = _is(
    "[的等達中上下内外間側系用製性化感発着産向別毎共様殿君頃後前時初者人数級型版超増減]"
)
_suffix = _kanji & _pos(_SUFFIX) & ~_free_suffix
_continues = _suffix | _kanji & (_noun | _unknown | _pos(_PLACE_SUFFIX))

# A morpheme of the first kind joins a following one of the second. Ordinary runs of nouns stay
# apart (緊急|事態|宣言): as one rare word they would share nothing with other posts.
_JOINS = [
    (_foreign, _foreign),  # akb|48
    (_katakana, _katakana),  # スカイ|ツリー
    (_opens | _kanjis & _unknown, _continues),  # 令|和, 習近|平
    (_opens, _kanjis & _unknown),  # 三|笘薫
    (_kanji & _pos(_GIVEN_NAME), _kanji & _pos(_PREFIX, _NUMBER, _ADJECTIVE)),  # 翔|平
    (_kanji & _noun, _pos(_GIVEN_NAME)),  # 炭|治郎
    (_pos(_SURNAME), _kanji & _pos(_GIVEN_NAME)),  # 石破|茂
    (_kanjis & _published & ~_pos(_COUNTRY) & ~_stop, _suffix),  # 処理|水
    (_is(f"{_HIRAGANA}{{3,}}") & _published & ~_unknown & ~_stop, _katakana),  # なでしこ|ジャパン
    (_is(f".*{_KANJI}"), _is(f"[ヶケ]{_KANJI}+") & ~_pos(_COUNTER)),  # 霧|ヶ原, but not 三|ヶ月
]
_TRAITS = {
    "wanted": _noun | _foreign | _pos(_SUFFIX) & _is(f"[{_KANJI}{_KATAKANA}]{{2,}}"),
    "place": _kanjis & _pos(_PLACE, _COUNTRY),
    "katakana": _katakana,
    "opens": _opens,
    "suffix": _suffix,
    "lone_noun": _kanji & _noun,
    "unknown": _unknown,
    "link": _is("[ヶケノ]"),
    "kanji_first": _is(f"{_KANJI}.*"),
    "kanji_last": _is(f".*{_KANJI}"),
    **{  # a bit for each rule
        side: pl.sum_horizontal(rule[i].cast(pl.UInt16) * 2**bit for bit, rule in enumerate(_JOINS))
        for i, side in enumerate(["before", "after"])
    },
}
# One kana, a piece that no word starts with, or the mouth of a kaomoji.
_SCRAP = (
    f"^(?:[{_KATAKANA}{_HIRAGANA}][ーッっ]*|[ーぁぃぅぇぉっゃゅょんァィゥェォッャュョン々].*|艸)$"
)

_local = threading.local()


def published_nouns(texts: pl.Series) -> Tokens:
    """Keep common, proper and sahen nouns that have a kanji, or two or more characters."""
    morphemes, kinds = _analyse(texts)
    wanted = kinds.select(_published & _is(f"{_KANJI}|..+")).to_series().to_numpy()
    return morphemes.without(~wanted)


def readable_nouns(texts: pl.Series) -> Tokens:
    """Keep nouns, and rejoin the names that the dictionary does not know and so cuts up.

    Runs of other scripts are passed on as they stand, for the rules of spaced languages.
    """
    morphemes, kinds = _analyse(texts)
    traits = kinds.lazy().select(**_TRAITS).collect()

    def trait(name: str) -> Array:
        return np.take(traits[name].to_numpy(), morphemes.ids)

    inside = np.ones(len(morphemes.ids), bool)
    inside[morphemes.offsets[:-1]] = False
    joins = inside & (np.roll(trait("before"), 1) & trait("after") > 0)
    # 東京|スカイツリー, but not 東京|オリンピック: a word that the dictionary has stands by itself.
    new_katakana = trait("katakana") & (trait("unknown") | np.roll(joins & trait("katakana"), -1))
    joins |= inside & np.roll(trait("place"), 1) & new_katakana
    # 元号|令|和: what passes for a suffix starts a name, if a kanji would be left alone after it.
    stranded = inside & np.roll(trait("suffix"), 1) & trait("lone_noun")
    joins &= ~np.roll(stranded, -1) | np.roll(trait("opens"), 1)
    joins |= stranded
    # 霧|ヶ|丘, 虎|ノ|門: between kanji, these kana are part of a name.
    links = trait("link") & inside & np.roll(trait("kanji_last"), 1)
    links &= np.roll(trait("kanji_first") & inside, -1)
    joins |= links | np.roll(links, 1)

    words = _join(morphemes, joins, trait("wanted"))
    words = words.respell(words.strings.str.replace_all("ー{2,}", "ー"))
    return words.without(words.strings.is_in(JAPANESE.implode()).to_numpy() | words.matches(_SCRAP))


def new_tagger(options: str = "") -> Any:
    """Return MeCab with ipadic. Its faster binding, fugashi, has no wheel past Python 3.14."""
    import ipadic

    if sys.version_info < (3, 15):
        from fugashi import GenericTagger as Tagger
    else:
        from MeCab import Tagger
    return Tagger(f"{ipadic.MECAB_ARGS} {options}")


def _analyse(texts: pl.Series) -> tuple[Tokens, pl.DataFrame]:
    """Return the texts' morphemes, and a table that describes each of its `strings`."""
    if not hasattr(_local, "tagger"):
        # Node objects would cost more than the analysis does, so MeCab prints what is needed.
        _local.tagger = new_tagger(r'-F "%m\t%h\s" -U "%m\t%h?\s" -E ""')
    printed = pl.Series(list(map(_local.tagger.parse, texts.to_list())), dtype=pl.String)
    tagged = Tokens.of(printed.str.strip_chars_end().str.split(" "))  # as fugashi itself does
    surface, tag = tagged.strings.str.split_exact("\t", 1).struct.unnest()
    pos = tag.str.strip_suffix("?").cast(pl.Int32)
    kinds = pl.DataFrame({"surface": surface, "pos": pos, "unknown": tag.str.ends_with("?")})
    return Tokens(surface, tagged.offsets, tagged.ids), kinds


def _join(morphemes: Tokens, joins: Bools, wanted: Bools) -> Tokens:
    """Join each morpheme that `joins` to the one before; keep the words with a `wanted` part."""
    surfaces = morphemes.strings
    in_run = np.flatnonzero(joins | np.roll(joins, -1))
    # All compounds as one string, with a space before each, are far quicker than grouping.
    spellings = pl.concat([" " + surfaces, surfaces], rechunk=True)
    spelled = spellings.gather(morphemes.ids[in_run] + len(surfaces) * joins[in_run]).str.join("")
    compounds = spelled.str.split(" ").explode()[1:]

    starts = np.flatnonzero(~joins[in_run])
    ids, kept = morphemes.ids.copy(), wanted & ~joins
    ids[in_run[starts]] = len(surfaces) + np.arange(len(compounds))
    kept[in_run[starts]] = np.logical_or.reduceat(wanted[in_run], starts)
    return Tokens(pl.concat([surfaces, compounds]), morphemes.offsets, ids).keep(kept)
