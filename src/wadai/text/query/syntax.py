"""A query's text to a tree, and a word to a query's text."""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NoReturn, TypeAlias

from wadai.core.errors import WadaiError

Kind: TypeAlias = Literal["word", "phrase", "prefix", "counted", "from", "mention", "url", "repost"]


@dataclass(frozen=True)
class Term:
    kind: Kind
    text: str


@dataclass(frozen=True)
class Group:
    operator: Literal["and", "or", "not"]
    parts: tuple["Query", ...]


Query: TypeAlias = Term | Group

_ESCAPED = r'word:"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})+"'  # a JSON string
_TOKEN = re.compile(rf'[()]|-(?=[^\s)])|{_ESCAPED}|"[^"]*"\*?|[^\s()"]+|"')
_OPERATOR = re.compile(r"([A-Za-z_]{2,}):(.*)")
_ADDRESS = re.compile(r"https?://.+|www\..+|[\w.-]+\.[a-z]{2,}/.*|[\w.-]+\.(?:com|org|net|gov|jp)")
_DEEPEST = 50  # brackets
_INSTEAD = {
    "lang": "use --lang",
    "since": "use --since",
    "until": "use --until",
    "to": "write @name",
    "NOT": "put a minus before the term, as in -word",
    "|": "write OR",
    "||": "write OR",
    "&&": "put a space between the terms",
    "!": "put a minus before the term, as in -word",
}


def parse(query: str) -> Query:
    """Read a query. Terms side by side must all hold, and OR binds tighter than that."""
    return _Parser(query).read()


def parse_subject(subject: str) -> Query:
    """Read what is tracked: a query, but for plain words side by side, which are one phrase."""
    query = parse(subject)
    words = subject.split()
    is_plain = isinstance(query, Group) and query.parts == tuple(_as_words(words))
    return Term("phrase", " ".join(words)) if is_plain and "#" not in _folded(subject) else query


def exact_term(word: str) -> str:
    """Return the term that finds just the posts in which a word of the vocabulary was counted."""
    is_folded = _folded(word) == word
    if is_folded and re.fullmatch(r'[^\s()"*,]+', word):
        return f"word:{word}"
    return "word:" + json.dumps(word, ensure_ascii=not is_folded)


def plain_term(spelling: str) -> str:
    """Return a word of `Corpus.spellings` as one would type it into a search box.

    That also finds the word as a hashtag and within a longer name, but a name of several words
    only in this one form.
    """
    written = spelling if spelling.startswith("#") else spelling.replace("_", " ")
    if re.fullmatch(r"#\w+|[^\s()\"*:@~^|+!,/-]+", written) and not _ADDRESS.fullmatch(written):
        return written.lower()
    return '"' + written.replace('"', " ") + '"'


def split_queries(listed: str) -> list[str]:
    """Cut a list at its commas, but not at those in a number, a phrase or brackets."""
    kept = r'["“”][^"“”]*["“”]|[(（][^()（）]*[)）]|(?<=\d)[,，](?=\d{3}(?!\d))'
    queries = (found.strip() for found in re.findall(f"(?:{kept}|[^,，、])+", listed))
    return [query for query in queries if query]


def terms_of(query: Query) -> Iterator[Term]:
    if isinstance(query, Term):
        yield query
    else:
        for part in query.parts:
            yield from terms_of(part)


def _as_words(words: list[str]) -> Iterator[Term]:
    return (Term("word", _folded(word)) for word in words)


def _folded(query: str) -> str:
    return unicodedata.normalize("NFKC", re.sub("[“”„]", '"', query).replace("´", "'"))


class _Parser:
    def __init__(self, query: str) -> None:
        self._query = query.encode(errors="replace").decode()  # a terminal may pass any bytes
        self._tokens = _TOKEN.findall(_folded(self._query))[::-1]  # the next one is last

    def read(self) -> Query:
        if not self._tokens:
            self._refuse("is empty", "give a word, a phrase or a #hashtag")
        query = self._all(0)
        if self._tokens:
            self._refuse("closes a bracket that it never opened", "remove it, or add the other")
        return query

    def _all(self, depth: int) -> Query:
        parts = [self._any(depth)]
        while self._tokens and self._tokens[-1] != ")":
            self._take("AND")
            parts.append(self._any(depth))
        return Group("and", tuple(parts)) if parts[1:] else parts[0]

    def _any(self, depth: int) -> Query:
        parts = [self._one(depth)]
        while self._take("OR"):
            parts.append(self._one(depth))
        return Group("or", tuple(parts)) if parts[1:] else parts[0]

    def _one(self, depth: int) -> Query:
        if depth > _DEEPEST:
            self._refuse(f"is nested over {_DEEPEST} deep", "use fewer brackets")
        if self._take("-"):
            return Group("not", (self._one(depth + 1),))
        if self._take("("):
            inner = self._all(depth + 1)
            if not self._take(")"):
                self._refuse("leaves a bracket open", "close it")
            return inner
        if not self._tokens or self._tokens[-1] in ("OR", "AND", ")"):
            where = f"before {self._tokens[-1]}" if self._tokens else "at its end"
            self._refuse(f"lacks a term {where}", "add one")
        return self._term(self._tokens.pop())

    def _term(self, token: str) -> Term:
        if token == '"':
            self._refuse("leaves a quotation mark open", "close it")
        is_prefix = token.endswith("*")
        if token.startswith('"'):
            if not (text := token.removesuffix("*")[1:-1].strip()):
                self._refuse("has an empty phrase", "put words between the quotation marks")
            return Term("prefix" if is_prefix else "phrase", text)
        if re.fullmatch(_ESCAPED, token):
            return Term("counted", json.loads(token[5:]).encode(errors="replace").decode())
        if _ADDRESS.fullmatch(token):
            return Term("url", token)
        if operator := _OPERATOR.fullmatch(token):
            return self._operator(operator[1].lower(), operator[2])
        if re.fullmatch(r"NOT|NEAR(?:/\d+)?|[|&]{2}|\||[+!~^]\w.*|.*[~^]\d+|.+\|.+", token):
            self._unknown(token, token.rstrip("/0123456789") if token[0] != "!" else "!")
        if "*" in token[:-1] or token.strip("#@") == "*":
            self._refuse(f"has {token}", "a * may only end a word, as in vaccin*")
        if not token.strip("#@"):
            self._refuse(f"has {token} alone", "put the name straight after it")
        if token.startswith("@") and not is_prefix:
            return Term("mention", token[1:])
        return Term("prefix", token[:-1]) if is_prefix else Term("word", token)

    def _operator(self, name: str, value: str) -> Term:
        if not value and self._tokens and re.fullmatch('".+"', self._tokens[-1]):
            value = self._tokens.pop()[1:-1]
        if name in ("from", "url", "word") and not value.lstrip("@"):
            self._refuse(f"has {name}: alone", "put the name straight after it")
        if name == "from":
            return Term("from", value.lstrip("@"))
        if name == "word":
            return Term("counted", value)
        if name == "url":
            return Term("url", value)
        if name not in ("is", "filter") or value.lower().rstrip("s") not in ("retweet", "repost"):
            self._unknown(f"{name}:{value}", name)
        return Term("repost", "")

    def _take(self, token: str) -> bool:
        found = self._tokens[-1:] == [token]
        if found:
            self._tokens.pop()
        return found

    def _unknown(self, syntax: str, name: str) -> NoReturn:
        remedy = _INSTEAD.get(name, "leave it out")
        self._refuse(f"uses {syntax}, which wadai does not know", f"{remedy}, or quote it as text")

    def _refuse(self, cause: str, remedy: str) -> NoReturn:
        raise WadaiError(f"The query {self._query!r} {cause}; {remedy}.")
