"""The letters of Japanese, for those who need to know a text's script."""

from wadai.text.languages.mecab import LETTERS

__all__ = ["LETTERS"]
