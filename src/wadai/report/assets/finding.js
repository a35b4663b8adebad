// Searching the list of stories, by whole words.

import { ask, data } from "./data.js";

const segmenter = new Intl.Segmenter("ja", { granularity: "word" });
const SPACELESS = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;

function tokensOf(text) {
  const plain = text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/['’]s\b/g, "");
  const runs = plain.match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
  const cut = (run) => (SPACELESS.test(run) ? [...segmenter.segment(run)].map(({ segment }) => segment) : run);
  // Plurals, as both sides lose the same endings.
  return runs
    .flatMap(cut)
    .map((word) => word.replace(/(?<=\w\w)ies$/, "y").replace(/(?<=[sxz]|[cs]h)es$|(?<=\w\w[^s])s$/, ""));
}

const tokenSets = new Map();

/** Return a test of whether a story or a burst has all the words that were typed. */
export async function finder(typed) {
  if (!typed.trim()) return () => true;
  if (data.live) data.story_words ??= await ask("words");
  const wanted = tokensOf(typed);
  return (row) => {
    const often = row.kind ? "" : data.story_words?.[row.story];
    const text = [row.name, row.label, row.headline, row.words, row.hashtags, often].join(" ");
    if (!tokenSets.has(text)) tokenSets.set(text, new Set(tokensOf(text)));
    return wanted.length > 0 && wanted.every((word) => tokenSets.get(text).has(word));
  };
}
