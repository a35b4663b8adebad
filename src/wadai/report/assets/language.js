// Sentences and numbers in the reader's language. report/language.py does the same in Python.

import { data, options } from "./data.js";

export const language = ["en", "ja"].find((code) => code === options.get("language")) ?? data.language;
export const locale = language === "ja" ? "ja-JP" : "en-GB";
const translations = language === "ja" ? JSON.parse(document.getElementById("japanese").textContent) : {};

export const whole = new Intl.NumberFormat(locale, { maximumFractionDigits: 0 }).format;
const tenths = new Intl.NumberFormat(locale, { maximumFractionDigits: 1 }).format;
export const rough = (value) => (value < 10 ? tenths(value) : whole(value));
export const percent = (share) =>
  share > 0 && share < 0.001 ? "<0.1%" : `${(share * 100).toFixed(share > 0 && share < 0.0995 ? 1 : 0)}%`;
export const times = (ratio) => (ratio == null ? "" : ratio > 999 ? ">999×" : `${rough(ratio)}×`);

/** Word a sentence, as a list of parts, since a blank may be filled with an element. */
export function phrase(english, blanks = {}) {
  const forms = (translations[english] ?? english).split("|");
  const written = (value) => (typeof value === "number" ? whole(value) : value);
  return forms
    .at(blanks.n === 1 ? 0 : -1)
    .split(/\{(\w+)\}/)
    .map((part, place) => (place % 2 ? written(blanks[part]) : part));
}

export const say = (english, blanks) => phrase(english, blanks).join("");
export const sentence = (name) => data.sentences[language][name];
export const nPosts = (n) => say("{n} post|{n} posts", { n });
export const nAccounts = (n) => say("{n} account|{n} accounts", { n });

export function duration(hours) {
  if (hours < 1.5) return say("{n} minute|{n} minutes", { n: Math.max(1, Math.round(hours * 60)) });
  if (hours < 48) return say("{n} hour|{n} hours", { n: Math.round(hours) });
  return say("{n} day|{n} days", { n: Math.round(hours / 24) });
}

export function periodName(unit) {
  const n = Number.parseInt(unit, 10);
  return {
    m: say("minute|{n} minutes", { n }),
    h: say("hour|{n} hours", { n }),
    d: say("day|{n} days", { n }),
    w: say("week|{n} weeks", { n }),
    mo: say("month|{n} months", { n }),
    y: say("year|{n} years", { n }),
  }[unit.replace(/\d+/, "")];
}
