// A query's matches, marked in a post or lined up in a column.

import { shown } from "./clock.js";
import { el, fill, joined, languageOf, written } from "./dom.js";
import { account } from "./parts.js";

const CONTEXT = 90; // characters on each side

/** Return a pattern for the terms as posts may write them. The server decides what matches. */
function patternOf(terms) {
  const form = (term) => {
    const stem = term
      .replace(/^#|\*$/g, "")
      .replace(/(?<=[a-z]{4})(ing|e[ds]|[sey])$|(?<=\p{sc=Han})\p{sc=Hiragana}+$/u, "");
    const ending = term.endsWith("*") ? "[a-z]*" : "(?:[a-z]?(?:ing|ed)|ie[sd]|e?s|[ey])?\\b";
    const body = stem
      .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
      .replace(/[\s_]+/g, "[\\s_-]*")
      .replace(/['’]/g, "['’]");
    return /^[a-z]/i.test(stem) ? `[#@]?\\b${body}${ending}` : `#?${body}`;
  };
  return (
    terms.length > 0 &&
    new RegExp(
      `(${terms
        .toSorted((a, b) => b.length - a.length)
        .map(form)
        .join("|")})`,
      "i",
    )
  );
}

export function marked(text, terms) {
  const pattern = patternOf(terms);
  const parts = pattern ? text.split(pattern) : [text];
  return fill(
    written("blockquote", text),
    parts.map((part, place) => (place % 2 ? el("mark", {}, part) : part)),
  );
}

export function inContext(posts, terms) {
  const pattern = patternOf(terms);
  const line = ({ text, time, user }) => {
    const { index = 0, 0: match = "" } = (pattern && text.match(pattern)) || {};
    const [before, after] = [
      [...text.slice(0, index)].slice(-CONTEXT),
      [...text.slice(index + match.length)].slice(0, CONTEXT),
    ];
    const halves = [
      el("span.before", {}, el("span", {}, before.join(""))),
      el("span.after", {}, el("mark", {}, match), after.join("")),
    ];
    return el(
      "li",
      { lang: languageOf(text), title: text },
      halves,
      el("span.note", {}, joined([account(user), shown(time, "day")])),
    );
  };
  return el("ol.context", {}, posts.map(line));
}
