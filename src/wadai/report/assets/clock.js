// Times are seconds since 1970. They are shown on the run's clock, wherever the reader is.

import { data } from "./data.js";
import { language, locale } from "./language.js";

export const DAY = 86400;
const UNIT_SECONDS = { m: 60, h: 3600, d: DAY, w: 7 * DAY, mo: 30 * DAY, y: 365 * DAY };
export const UNITS = "1m 2m 5m 10m 30m 1h 3h 6h 12h 1d 1w 1mo 3mo 1y 10y".split(" ");
export const lengthOf = (unit) => Number.parseInt(unit, 10) * UNIT_SECONDS[unit.replace(/\d+/, "")];

const inZone = (fields, code = locale) =>
  new Intl.DateTimeFormat(code, { timeZone: data.zone, hourCycle: "h23", ...fields });
const CLOCK = { hour: "2-digit", minute: "2-digit" };
const DATE = { year: "numeric", month: "short", day: "numeric" };
const FORMATS = {
  minute: inZone({ ...DATE, ...CLOCK }),
  day: inZone(DATE),
  month: inZone({ year: "numeric", month: "short" }),
  year: inZone({ year: "numeric" }),
  clock: inZone(CLOCK),
  dayOnly: inZone({ month: "short", day: "numeric" }),
  monthOnly: inZone({ month: "short" }),
  offset: inZone({ timeZoneName: "longOffset" }, "en-US"),
};
export const shown = (time, format = "minute") => FORMATS[format].format(time * 1000);

const offsetAt = (time) => shown(time, "offset").match(/[+-]\d\d:\d\d/)?.[0] ?? "+00:00";
/** The seconds that a clock in UTC shows when the run's clock shows `time`. */
const toWall = (time) => time - Date.parse(`1970-01-01T00:00${offsetAt(time)}`) / 1000;
const fromWall = (wall) => {
  const guess = 2 * wall - toWall(wall);
  const second = wall - (toWall(guess) - guess);
  return toWall(second) === wall ? second : Math.max(guess, second); // the clock skipped that time
};

export const stamp = (time) => new Date(toWall(time) * 1000).toISOString().slice(0, 19) + offsetAt(time);

/** Read a date or a time from the address. As a span's end, a date includes its day. */
export function unstamp(text, isEnd) {
  if (!/^\d{4}-\d\d-\d\d(T|$)/.test(text ?? "")) return null;
  const isDate = !text.includes("T");
  const hasOffset = !isDate && /Z$|[+-]\d\d:\d\d$/.test(text);
  const read = Date.parse(isDate || hasOffset ? text : `${text}Z`) / 1000;
  if (Number.isNaN(read)) return null;
  return hasOffset ? read : fromWall(read + (isDate && isEnd ? DAY : 0));
}

/** Write a time as briefly as `unstamp` reads it back. */
export function briefly(time, isEnd) {
  const text = stamp(time);
  if (text.slice(11, 19) === "00:00:00") return stamp(time - (isEnd ? 1 : 0)).slice(0, 10);
  return unstamp(text.slice(0, 16)) === time ? text.slice(0, 16) : text;
}

/** Word the span from `first` to `last`, which is its last second. */
export function spanOf(first, last, format = "day") {
  if (language === "en") return FORMATS[format].formatRange(first * 1000, last * 1000);
  const [start, end] = [shown(first, format), shown(last, format)];
  const same = (unit) => shown(first, unit) === shown(last, unit);
  const brief = format === "minute" && same("day") ? "clock" : format === "day" && same("year") ? "dayOnly" : format;
  return start === end ? start : `${start}～${shown(last, brief)}`;
}

/** Word the span from `first` up to `next`, as the bars and the selections have it. */
export function spanUpTo(first, next) {
  const wholeDays = [first, next].every((time) => toWall(time) % DAY === 0);
  return wholeDays ? spanOf(first, next - 1) : spanOf(first, next, "minute");
}

/** Return the calendar's edges of one unit, from the last one at or before `first` to beyond `last`. */
export function edgesOf(unit, first, last) {
  const length = lengthOf(unit);
  const wall = toWall(first);
  const date = new Date(wall * 1000);
  let edge;
  if (length >= 30 * DAY) {
    const months = Math.round(length / (30.4 * DAY));
    const month = Math.floor((12 * date.getUTCFullYear() + date.getUTCMonth()) / months) * months;
    edge = (step) => fromWall(Date.UTC(Math.floor(month / 12), (month % 12) + step * months) / 1000);
  } else {
    const origin = unit.endsWith("w") ? 4 * DAY : 0; // a Monday
    const past = (((wall - origin) % length) + length) % length;
    // An hour that is lived twice has two bars.
    edge = (step) => (length <= 3600 ? first - past + step * length : fromWall(wall - past + step * length));
  }
  const edges = [edge(0)];
  while (edges.at(-1) < last || edges.length < 2) edges.push(edge(edges.length));
  return edges;
}

/** Return an axis's ticks. A second line gives the date or the year wherever that changes. */
export function ticksOf(first, last, most) {
  const unit =
    UNITS.toSpliced(UNITS.indexOf("1w"), 0, "2d").find((size) => (last - first) / lengthOf(size) <= most) ??
    UNITS.at(-1);
  const length = lengthOf(unit);
  const formats =
    length < DAY
      ? ["clock", "day"]
      : length < 30 * DAY
        ? ["dayOnly", "year"]
        : length < 365 * DAY
          ? ["monthOnly", "year"]
          : ["year"];
  return edgesOf(unit, first, last)
    .filter((time) => first <= time && time <= last)
    .map((time) => ({ time, lines: formats.map((format) => shown(time, format)) }))
    .map((tick, place, all) => {
      const isNew = (at) => all[at] && all[at - 1]?.lines[1] !== all[at].lines[1];
      const isCrowded = place === 0 && isNew(1) && length < DAY; // two dates would touch
      return isNew(place) && !isCrowded ? tick : { ...tick, lines: [tick.lines[0]] };
    });
}

/** Return the place of the last edge at or before `time`, or −1. */
export function placeIn(edges, time) {
  let [low, high] = [0, edges.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (edges[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}
