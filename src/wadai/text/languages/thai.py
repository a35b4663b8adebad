"""Thai, cut by ICU's dictionary."""

import polars as pl

from wadai.text.languages.tagged import Language
from wadai.text.pieces import NOMINAL

_FUNCTION_WORDS = """
    ที่ และ ของ ใน การ ความ เป็น มี ได้ ให้ ไม่ จะ ว่า ก็ กับ มา ไป แต่ หรือ จาก โดย นี้ นั้น แล้ว อยู่ ยัง
    คือ ซึ่ง เพื่อ ถ้า เมื่อ ด้วย ต้อง กัน เลย มาก เรา ผม ฉัน เขา คุณ มัน ครับ ค่ะ คะ นะ จ้า อะไร ทำ ถึง
    อย่าง เพราะ กว่า อีก ทั้ง แบบ ตอน นี่ บ้าง ไหม
"""
# NFKC takes the vowel sara am apart, but the dictionary and readers want it whole.
_text = pl.col("text").str.replace_all("\u0e4d\u0e32", "\u0e33")
_is_word = ~_text.is_in(_FUNCTION_WORDS.split()) & (_text.str.len_chars() > 1)


def _analyse(runs: list[str]) -> list[str]:
    from icu4py.breakers import WordBreaker

    whole = (run.replace("\u0e4d\u0e32", "\u0e33") for run in runs)
    return [
        " ".join(filter(str.strip, WordBreaker(run, "th"))).replace("\u0e33", "\u0e4d\u0e32")
        for run in whole
    ]


THAI = Language(
    "Thai",
    "th",
    "ก-ฺเ-๎",
    "icu4py",
    _analyse,
    word=pl.when(_is_word).then(_text),
    role=pl.when(_is_word).then(NOMINAL).otherwise(0),
)
