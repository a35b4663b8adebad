"""The ISO 639-1 codes of languages that a table names in words."""

import re
import unicodedata

_NAMES = """
af afrikaans, am amharic, ar arabic アラビア語, az azerbaijani, be belarusian, bg bulgarian,
bn bengali bangla, bo tibetan, bs bosnian, ca catalan, cs czech, cy welsh, da danish,
de german ドイツ語, el greek, en english 英語, eo esperanto, es spanish スペイン語, et estonian,
eu basque, fa persian farsi, fi finnish, fr french フランス語, ga irish, gl galician, gu gujarati,
ha hausa, he hebrew, hi hindi, hr croatian, ht haitian, hu hungarian, hy armenian,
id indonesian インドネシア語, is icelandic, it italian イタリア語, ja japanese 日本語, ka georgian,
kk kazakh, km khmer, kn kannada, ko korean 韓国語, ku kurdish, la latin, lo lao, lt lithuanian,
lv latvian, mk macedonian, ml malayalam, mn mongolian, mr marathi, ms malay, mt maltese,
my burmese, ne nepali, nl dutch, no norwegian, or odia oriya, pa punjabi, pl polish,
ps pashto pushto, pt portuguese ポルトガル語, ro romanian, ru russian ロシア語, sd sindhi,
si sinhala sinhalese, sk slovak, sl slovenian slovene, so somali, sq albanian, sr serbian,
sv swedish, sw swahili, ta tamil, te telugu, th thai タイ語, tl tagalog filipino, tr turkish,
ug uyghur, uk ukrainian, ur urdu, uz uzbek, vi vietnamese ベトナム語, yo yoruba,
zh chinese mandarin 中国語, zu zulu
"""
_CODES = {name: code for code, *names in map(str.split, _NAMES.split(",")) for name in names}


def language_code(label: str) -> str:
    """Return the code for a label such as "Simplified Chinese", and any other label as it is."""
    words = re.split(r"[\s(),.]", unicodedata.normalize("NFKC", label[:100]).lower())
    return next((_CODES[word] for word in words if word in _CODES), label)
