"""Chinese, cut by jieba, and how to tell it from Japanese."""

from functools import cache

import numpy as np
import polars as pl

from wadai.core.arrays import Bools
from wadai.text.languages.tagged import Language
from wadai.text.pieces import FILLER, NOMINAL

_FUNCTION_WORDS = """
    的 了 是 在 有 和 就 都 也 还 還 又 不 没 沒 很 太 更 最 才 再 被 把 让 讓 给 給 对 對 从 從 到
    去 来 來 说 說 看 要 会 會 能 想 做 用 为 為 上 下 中 里 裡 后 後 前 时 時 人 个 個 好 多 大 小
    我 你 他 她 它 这 這 那 吗 嗎 呢 吧 啊 呀 哦 嘛 啦 么 麼 得 地 着 著 过 過 点 點 请 請 事 年 月
    日 叫 等 没有 沒有 不是 就是 还是 還是 还有 還有 可以 可能 应该 應該 知道 觉得 覺得 需要 不能
    不会 不會 不要 现在 現在 时候 時候 东西 東西 事情 这个 這個 這些 這樣 這麼 我們 你們 他們 什麼
    怎麼 因為 已經 大家 真是 真的 进行 進行 表示 出来 出來 起来 起來 看到 看看 回复 回覆 转发 轉發
    微博 正在
"""
# Japanese has these too, but hardly ever in a post without kana.
_GRAMMAR = "是我也的了，"
_text, _tag = pl.col("text"), pl.col("tag")
# jieba's tags of pronouns, particles, prepositions, conjunctions, numbers, measures and adverbs.
_is_grammar = _tag.str.contains("^[rupcmqdyeof]") | _text.is_in(_FUNCTION_WORDS.split())
_is_filler = _is_grammar | (_text.str.len_chars() == 1) & ~_tag.str.starts_with("n")


def _analyse(runs: list[str]) -> list[str]:
    import rjieba

    return [" ".join(map("\t".join, rjieba.tag(run))) for run in runs]


CHINESE = Language(
    "Chinese",
    "zh",
    r"\p{Han}",
    "rjieba",
    _analyse,
    word=pl.when(~_is_grammar | (_text.str.len_chars() > 1)).then(_text),
    role=pl.when(_is_grammar).then(0).otherwise(NOMINAL)
    | pl.when(_is_filler).then(FILLER).otherwise(0),
)


def is_chinese(texts: pl.Series) -> Bools:
    """Say which texts have more signs of Chinese than kana.

    A sign is a common Chinese character that is not common in Japanese, such as 们 or 這, or two
    characters of Chinese grammar. A few kanji with neither (地震速報) are taken for Japanese.
    """
    found = np.zeros(len(texts), bool)
    places = (~texts.str.contains("[ぁ-ん]{2}") & texts.str.contains("[一-龥]")).arg_true()
    if len(places):
        texts = texts.gather(places)
        letters = texts.str.extract_all("[一-龥]")
        signs = letters.list.eval(pl.element().is_in(_only_chinese().implode())).list.sum()
        signs += texts.str.count_matches(f"[{_GRAMMAR}]") // 2
        found[places.to_numpy()] = (signs > texts.str.count_matches("[ぁ-んァ-ン]")).to_numpy()
    return found


@cache
def _only_chinese() -> pl.Series:
    """The national standards list the common characters first, and Python has their codecs."""

    def letters(codec: str, first: int, last: int) -> set[str]:
        pairs = np.full((last + 1 - first, 0xFF - 0x40, 3), ord(" "), np.uint8)
        pairs[..., 0], pairs[..., 1] = np.arange(first, last + 1)[:, None], np.arange(0x40, 0xFF)
        return set(pairs.tobytes().decode(codec, "ignore"))

    chinese = letters("gb2312", 0xB0, 0xF7) | letters("big5", 0xA4, 0xC6)
    # Japanese has these only as old or rare forms.
    rare = set("國學會體發關點對應從來們這說與樣實當經還讓裡麼灣號萬區个从广弃听网价儿并无")
    return pl.Series(sorted(chinese - letters("shift_jis", 0x88, 0xEA) | rare))
