"use strict";
// Elements, numbers, times and downloads. Users' text only ever becomes a text node.

const $ = (selector, root = document) => root.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const { period, version } = document.body.dataset;
const narrow = matchMedia("(max-width: 860px)");
const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();

/** Make `tag.class` with these properties and children; a false or null child is dropped. */
function el(name, properties, ...children) {
  const [tag, className] = name.split(".");
  const node = Object.assign(document.createElement(tag), className && { className }, properties);
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

const tool = (text, onclick, ariaLabel = null) =>
  el("button.tool", { type: "button", onclick, ariaLabel }, text);

const joined = (items, separator) =>
  items.filter(Boolean).flatMap((item, place) => (place ? [separator, item] : [item]));

function table(className, headings, body) {
  const head = headings && el("tr", {}, headings.map((text) => el("th", { scope: "col" }, text)));
  const line = ([name, ...cells]) =>
    el("tr", {}, el("th", { scope: "row" }, name), cells.map((cell) => el("td", {}, cell)));
  return el("table", { className }, head && el("thead", {}, head), el("tbody", {}, body.map(line)));
}

/** Turn a table stored by column into rows. */
function rows(columns) {
  const names = Object.keys(columns ?? {});
  const row = (_, place) => Object.fromEntries(names.map((name) => [name, columns[name][place]]));
  return names.length ? columns[names[0]].map(row) : [];
}

const split = (words) => (words ? words.split(" ").filter(Boolean) : []);
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 }).format;
const tenths = new Intl.NumberFormat("en-US", { maximumFractionDigits: 1 }).format;
const rough = (value) => (value < 10 ? tenths(value) : whole(value));
const count = (value, noun) => `${whole(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => (share > 0 && share < 0.001 ? "<0.1%" : `${rough(share * 100)}%`);

// Times are seconds on the run's wall clock, so they are read as if in UTC.
const DAY = 86400;
const binSeconds = (data.end - data.bins.time[0]) / data.bins.time.length;
const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const stamp = (time) => new Date(time * 1000).toISOString().slice(0, 19).replace("T", " ");
const unstamp = (text) => Date.parse(`${text.replace(" ", "T")}${text[10] ? "Z" : ""}`) / 1000;

function moment(time, withYear = true) {
  const [year, month, day, clock] = stamp(time).split(/[- ]/);
  return `${+day} ${MONTHS[month - 1]}${withYear ? ` ${year}` : ""}, ${clock.slice(0, 5)}`;
}

function download(name, href) {
  el("a", { download: name, href }).click();
}

/** Save rows as CSV. Text that a spreadsheet would run as a formula gets a leading quote. */
function saveCsv(name, records) {
  const cell = (value) =>
    typeof value === "string"
      ? `"${value.replace(/^(\s*[=+\-@＝＋－＠]|[\t\r])/, "'$1").replaceAll('"', '""')}"`
      : (value ?? "");
  const lines = [Object.keys(records[0] ?? {}), ...records.map(Object.values)];
  const text = `\ufeff${lines.map((line) => line.map(cell).join(",")).join("\r\n")}\r\n`;
  download(`${name}.csv`, URL.createObjectURL(new Blob([text], { type: "text/csv" })));
}

async function copy(text, button) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    prompt("The browser keeps the clipboard closed. Copy this:", text);
    return;
  }
  button.dataset.label ??= button.textContent;
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = button.dataset.label), 1500);
}
