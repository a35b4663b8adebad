"""Which Japanese morphemes make one word: ipadic is old, and cuts newer names into pieces."""

from collections.abc import Callable

import numpy as np
import polars as pl

from wadai.core.arrays import Array, Bools, Ints
from wadai.text.languages.mecab import (
    HIRAGANA,
    KANJI,
    KATAKANA,
    LETTERS,
    PUBLISHED,
    Pos,
    is_a,
    spelt,
)
from wadai.text.stop_words import JAPANESE
from wadai.text.tokens import Tokens, encode

_published = is_a(*PUBLISHED)
_noun = _published | is_a(Pos.NAI_STEM, Pos.NA_STEM)  # adds 問題 and 緊急
_unknown = pl.col("entry").is_null()
_foreign = ~pl.col("surface").str.contains(f"[{LETTERS}]")
_kanji, _kanjis = spelt(KANJI), spelt(f"{KANJI}{{2,}}")
_katakana = spelt(f"[{KATAKANA}]+") & ~is_a(Pos.COUNTER)
_opens = _kanji & (_noun | _unknown | is_a(Pos.PREFIX, Pos.NUMBER, Pos.PLACE_SUFFIX))
_stop = pl.col("surface").is_in(JAPANESE.implode())
# These suffixes fit almost any noun, and would only divide its count.
_free_suffix = spelt(
    "[的等達中上下内外間側系用製性化感発着産向別毎共様殿君頃後前時初者人数級型版超増減]"
)
_suffix = _kanji & is_a(Pos.SUFFIX) & ~_free_suffix
_continues = _suffix | _kanji & (_noun | _unknown | is_a(Pos.PLACE_SUFFIX))
IS_WANTED_NOUN = _noun | _foreign | is_a(Pos.SUFFIX) & spelt(f"[{KANJI}{KATAKANA}]{{2,}}")

# A morpheme of the first kind joins a following one of the second. Ordinary runs of nouns stay
# apart (緊急|事態|宣言): as one rare word they would share nothing with other posts.
_TIGHT_JOINS = [
    (_foreign, _foreign),  # akb|48
    (_katakana, _katakana),  # スカイ|ツリー
    (_opens | _kanjis & _unknown, _continues),  # 令|和, 習近|平
    (_opens, _kanjis & _unknown),  # 三|笘薫
    (_kanji & is_a(Pos.GIVEN_NAME), _kanji & is_a(Pos.PREFIX, Pos.NUMBER, Pos.ADJECTIVE)),  # 翔|平
    (_kanji & _noun, is_a(Pos.GIVEN_NAME)),  # 炭|治郎
    (
        spelt(f".*{KANJI}"),
        spelt(f"[ヶケ]{KANJI}+") & ~is_a(Pos.COUNTER),
    ),  # 霧|ヶ原, but not 三|ヶ月
]
_SEAMED_JOINS = [
    (is_a(Pos.SURNAME), _kanji & is_a(Pos.GIVEN_NAME)),  # 石破|茂
    (_kanjis & _published & ~is_a(Pos.COUNTRY) & ~_stop, _suffix),  # 処理|水
    (spelt(f"{HIRAGANA}{{3,}}") & _published & ~_unknown & ~_stop, _katakana),  # なでしこ|ジャパン
]
_JOINS = _TIGHT_JOINS + _SEAMED_JOINS
_TRAITS = {
    "negates": spelt("[不無非未反脱]") & ~is_a(Pos.COUNTER) | spelt("アンチ|ノン"),
    "negatable": (_noun | _unknown | is_a(Pos.ADVERBIAL_NOUN)) & spelt(r"\p{L}.*"),
    "place": _kanjis & is_a(Pos.PLACE, Pos.COUNTRY),
    "surname": is_a(Pos.SURNAME),
    "given_name": is_a(Pos.GIVEN_NAME) & ~_katakana,
    "katakana": _katakana,
    "opens": _opens,
    "suffix": _suffix,
    "lone_noun": _kanji & _noun,
    "unknown": _unknown,
    "link": spelt("[ヶケノ]"),
    "kanji_first": spelt(f"{KANJI}.*"),
    "kanji_last": spelt(f".*{KANJI}"),
    **{  # a bit for each rule
        side: pl.sum_horizontal(rule[i].cast(pl.UInt16) * 2**bit for bit, rule in enumerate(_JOINS))
        for i, side in enumerate(["before", "after"])
    },
}
# One kana, a piece that no word starts with, or the mouth of a kaomoji.
SCRAP = f"^(?:[{KATAKANA}{HIRAGANA}][ーッっ]*|[ーぁぃぅぇぉっゃゅょんァィゥェォッャュョン々].*|艸)$"
SEAM = (
    "\x04"  # in a joined word, where a query may cut it: 京都 is in 京都府, but not 起訴 in 不起訴
)


def traits_of(morphemes: Tokens, kinds: pl.DataFrame, **traits: pl.Expr) -> Callable[[str], Array]:
    """Work out some traits once for each kind; return what gives one for every morpheme."""
    table, ids = kinds.lazy().select(**traits).collect(), morphemes.ids.astype(np.intp)
    flags = table.select(pl.col(pl.Boolean))
    # Looking up eight flags in a byte takes as long as one.
    packed = np.packbits(flags.to_numpy().T, axis=0, bitorder="little").take(ids, axis=1)

    def trait(name: str) -> Array:
        if name not in flags:
            return table[name].to_numpy().take(ids)
        byte, bit = divmod(flags.get_column_index(name), 8)
        return np.asarray(packed[byte] & 1 << bit > 0)

    return trait


def find_joins(
    morphemes: Tokens, kinds: pl.DataFrame, prefixes: bool, people: bool = False
) -> tuple[Bools, Bools]:
    """Say which morphemes join the one before, and which of these do so at a seam."""
    trait = traits_of(morphemes, kinds, **_TRAITS)
    inside = continues_row(morphemes)
    rules = np.roll(trait("before"), 1) & trait("after")
    joins = inside & (rules > 0)
    # 東京|スカイツリー, but not 東京|オリンピック: a word that the dictionary has stands by itself.
    new_katakana = trait("katakana") & (trait("unknown") | np.roll(joins & trait("katakana"), -1))
    named_for_place = inside & np.roll(trait("place"), 1) & new_katakana
    joins |= named_for_place
    # 元号|令|和: what passes for a suffix starts a name, if a kanji would be left alone after it.
    stranded = inside & np.roll(trait("suffix"), 1) & trait("lone_noun")
    joins &= ~np.roll(stranded, -1) | np.roll(trait("opens"), 1)
    joins |= stranded
    # 霧|ヶ|丘, 虎|ノ|門: between kanji, these kana are part of a name.
    links = trait("link") & inside & np.roll(trait("kanji_last"), 1)
    links &= np.roll(trait("kanji_first") & inside, -1)
    joins |= links | np.roll(links, 1)
    seams = joins & ((rules >> len(_TIGHT_JOINS) > 0) | named_for_place)
    if people:  # 河村|たかし
        full_name = inside & np.roll(trait("surname"), 1) & trait("given_name")
        joins, seams = joins | full_name, seams | full_name
    if prefixes:
        negated = inside & np.roll(trait("negates"), 1) & trait("negatable")
        joins &= ~np.roll(negated, -1)  # 党|不|支持
        joins, seams = joins | negated, seams & joins & ~negated
    return joins, seams


def continues_row(morphemes: Tokens) -> Bools:
    inside = np.ones(len(morphemes.ids) + 1, bool)
    inside[morphemes.offsets] = False
    return inside[:-1]


def join(morphemes: Tokens, joins: Bools, seams: Bools, flags: Bools) -> tuple[Tokens, Bools]:
    """Join each morpheme that `joins` to the one before. Compounds come after the old strings.

    Also return, for each of the new strings, whether it has a part with one of `flags`.
    """
    surfaces = morphemes.strings
    in_run = np.flatnonzero(joins | np.roll(joins, -1))
    # All compounds as one string, with a space before each, are far quicker than grouping.
    spellings = pl.concat([" " + surfaces, surfaces, SEAM + surfaces], rechunk=True)
    parts: Ints = morphemes.ids[in_run]
    way = joins[in_run].astype(np.int32) + seams[in_run]
    spelled = spellings.gather(parts + len(surfaces) * way).str.join("")
    compounds, compound = encode(spelled.str.split(" ").explode()[1:])

    starts = np.flatnonzero(way == 0)
    flagged = np.zeros(len(compounds), bool)
    flagged[compound[np.logical_or.reduceat(flags[parts], starts)]] = True
    ids = morphemes.ids.copy()
    ids[in_run[starts]] = len(surfaces) + compound
    joined = Tokens(pl.concat([surfaces, compounds], rechunk=True), morphemes.offsets, ids)
    return joined.keep(~joins), np.append(flags, flagged)
