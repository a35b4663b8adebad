// A chart's labels. A flag is a stem that rises from a bar to one of several lanes above the chart,
// with the label to one side. Lane 0 is the highest.

import { el } from "./dom.js";

export const LANE = 19; // pixels

function clash(a, b) {
  if (a.lane === b.lane) return a.left < b.right + 12 && b.left < a.right + 12;
  const [high, low] = a.lane < b.lane ? [a, b] : [b, a];
  return high.x !== low.x && low.left - 5 < high.x && high.x < low.right + 5;
}

/** Pick one place for each label so that none clash, or give up after a bounded search. */
function arrange(labels) {
  let tries = 300;
  const search = (open) => {
    if (!open.length) return [];
    const [tightest, ...rest] = open.toSorted((a, b) => a.length - b.length);
    for (const flag of tightest) {
      const left = rest.map((places) => places.filter((place) => !clash(flag, place)));
      const others = tries-- > 0 && search(left);
      if (others) return [flag, ...others];
    }
    return null;
  };
  return search(labels);
}

/** Cut a label to `room` pixels: by whole words while there are several, and then by letters. */
function shorten(label, pen, room) {
  let kept = [...label].slice(0, 80).join("");
  let short = label;
  while (pen.measureText(short).width > room) {
    kept = kept.replace(/,?\s+\S*$|.$/su, "");
    short = `${kept}…`;
  }
  return short;
}

/** Place as many of the `marks` as fit between two pixels, earlier ones first. */
export function placeFlags(marks, from, to) {
  const [most, room, depth] = to - from < 600 ? [5, 130, 4] : [Math.ceil((to - from) / 95), 210, 5];
  const pen = el("canvas").getContext("2d");
  pen.font = `12.5px ${getComputedStyle(document.body).fontFamily}`;
  const labels = [];
  let flags = [];
  const add = (mark, label) => {
    const size = pen.measureText(`${mark.number ?? ""} ${label}`).width + 6;
    const sides = [
      { left: mark.x, right: mark.x + size },
      { left: mark.x - size, right: mark.x },
    ].filter(({ left, right }) => left >= from && right <= to);
    const places = [...Array(depth).keys()].flatMap((lane) => sides.map((side) => ({ ...mark, label, lane, ...side })));
    const free = places.find((flag) => !flags.some((other) => clash(flag, other)));
    const arranged = free ? [...flags, free] : arrange([...labels, places]);
    if (arranged) labels.push(places);
    flags = arranged ?? flags;
    return arranged;
  };
  for (const mark of marks.slice(0, most)) {
    add(mark, shorten(mark.label, pen, room)) || add(mark, shorten(mark.label, pen, 100));
  }
  // The fewer lanes, the taller the chart.
  for (let lanes = 1; lanes < depth; lanes++) {
    const tighter = arrange(labels.map((places) => places.filter(({ lane }) => lane < lanes)));
    if (tighter) return tighter;
  }
  return flags;
}
