// Elements. Users' text only ever becomes a text node.

import { change, changed, state, watch } from "./address.js";
import { data } from "./data.js";
import { say } from "./language.js";

const attach = (node, children) => {
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
};

/** Make `tag.class` with these properties and children; a false or null child is dropped. */
export function el(name, properties, ...children) {
  const [tag, ...classes] = name.split(".");
  const className = classes.join(" ");
  return attach(Object.assign(document.createElement(tag), className && { className }, properties), children);
}

export function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return attach(node, children);
}

export function fill(node, ...children) {
  node.replaceChildren();
  return attach(node, children);
}

const KANA = /[\p{sc=Hiragana}\p{sc=Katakana}]/u;
const hasJapanese = KANA.test(data.themes.words.join() + data.stories.headline.join());

/** Fonts draw the same characters differently in Japanese and in Chinese. */
export function languageOf(text) {
  if (KANA.test(text)) return "ja";
  if (/\p{sc=Hangul}/u.test(text)) return "ko";
  return /\p{sc=Han}/u.test(text) ? (hasJapanese ? "ja" : "zh") : "";
}

/** An element for what users wrote. */
export const written = (name, text, properties = {}) =>
  el(name, { lang: languageOf(text ?? ""), dir: "auto", ...properties }, text);

export const tool = (text, onclick, ariaLabel = null) =>
  el("button.tool", { type: "button", onclick, ariaLabel }, text);
export const tag = (text) => el("span.tag", {}, text);
/** Set what a sentence has between backticks as code. */
export const withCode = (parts) =>
  parts.map((part) =>
    typeof part === "string" ? part.split("`").map((run, place) => (place % 2 ? el("code", {}, run) : run)) : part,
  );
export const note = (...children) => children.some(Boolean) && el("p.note", {}, withCode(children));
export const notice = (...children) => el("p.empty", { role: "alert" }, withCode(children));
export const joined = (items, separator = " · ") =>
  items.filter(Boolean).flatMap((item, place) => (place ? [separator, item] : [item]));

/** A titled part of a page, or nothing if it has no content. */
export function section(title, remark, ...content) {
  const parts = content.flat(Infinity).filter(Boolean);
  return parts.length > 0 && el("section", {}, el("h2", {}, title), note(remark), parts);
}

export function table(className, headings, body) {
  const line = ([name, ...cells]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, name),
      cells.map((cell) => el("td", {}, cell)),
    );
  const head = el(
    "tr",
    {},
    headings.map((text) => el("th", { scope: "col" }, text)),
  );
  return body.length > 0 && el("table", { className }, el("thead", {}, head), el("tbody", {}, body.map(line)));
}

/** A control whose value is the address's state of that name. Changing it returns to the first page. */
export function control(label, name, properties, choices = null) {
  const field = el(
    choices ? "select" : "input",
    { name, ...properties },
    choices?.map(([value, text]) => el("option", { value }, text)),
  );
  const isBox = field.type === "checkbox";
  const isTyped = field.type === "search";
  field.addEventListener(isTyped ? "input" : "change", (event) => {
    const value = isBox ? field.checked && 1 : field.value;
    if (!event.isComposing) change({ [name]: value, page: null }, isTyped && Boolean(state(name)));
  });
  field.addEventListener("compositionend", () => field.dispatchEvent(new Event("input")));
  watch(() => {
    const value = field.type === "date" ? state(name).slice(0, 10) : state(name);
    if (isBox) field.checked = Boolean(value);
    else if (field.value !== value) field.value = value;
  });
  return el(isBox ? "label.box" : isTyped ? "label.wide" : "label", {}, el("span", {}, label), field);
}

export function pageNumber(total, size) {
  return Math.min(Math.max(Number.parseInt(state("page"), 10) || 1, 1), Math.max(1, Math.ceil(total / size)));
}

/** Links to the neighbouring pages of a list, which take the reader back to its `top`. */
export function pager(total, size, top) {
  const [page, pages] = [pageNumber(total, size), Math.ceil(total / size)];
  const onclick = () => {
    top.scrollIntoView();
    top.focus({ preventScroll: true });
  };
  const step = (to, text) =>
    1 <= to && to <= pages ? el("a.tool", { href: changed({ page: to }), onclick }, text) : el("span");
  const place = el("span.note", {}, say("Page {page} of {pages}", { page, pages }));
  return pages > 1 && el("nav.pager", {}, step(page - 1, say("Previous")), place, step(page + 1, say("Next")));
}

/** Run `update` so that an answer which comes after a later one is dropped, and errors are shown. */
export function latest(place, update) {
  let turn = 0;
  return async () => {
    const own = ++turn;
    place.ariaBusy = "true";
    const content = await update().catch((error) => notice(explain(error)));
    if (own !== turn) return;
    fill(place, content);
    place.ariaBusy = "false";
  };
}

export const explain = (error) =>
  error instanceof TypeError && data.live
    ? say("The explorer does not answer; start it again with `wadai open`.")
    : error.message;
