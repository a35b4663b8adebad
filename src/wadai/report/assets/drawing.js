// Bars, lines, axes and flags as SVG. Colours come from the style sheet.

import { placeIn, ticksOf } from "./clock.js";
import { groupBy, largest, sum } from "./data.js";
import { languageOf, svg } from "./dom.js";
import { LANE, placeFlags } from "./flags.js";
import { percent, say, whole } from "./language.js";

const MARGIN = { left: 46, right: 12, top: 8, bottom: 38 };

function scaleSteps(highest, least) {
  const power = 10 ** Math.floor(Math.log10(highest / 5));
  const step = Math.max(
    least,
    [1, 2, 5, 10].map((digit) => digit * power).find((size) => highest / size <= 5.5),
  );
  return Array.from({ length: Math.floor(highest / step) + 1 }, (_, place) => place * step);
}

/** Return the picture, with `x` (from a time), `timeAt` (from a pixel) and `y` (from a value). */
export function draw(bars, { width, height, marks, look }) {
  const { edges, layers, expected, upper, gaps, missed } = bars;
  const [first, last] = [edges[0], edges.at(-1)];
  const [left, right, floor] = [MARGIN.left, width - MARGIN.right, height - MARGIN.bottom];
  const x = (time) => left + ((time - first) / (last - first)) * (right - left);
  const timeAt = (pixel) => first + ((pixel - left) / (right - left)) * (last - first);
  const middle = (bar) => (x(edges[bar]) + x(edges[bar + 1])) / 2;

  const within = marks.filter(({ time }) => first <= time && time < last);
  const located = groupBy(within, ({ label }) => label).map(([, [mark]]) => ({
    ...mark,
    bar: placeIn(edges, mark.time),
  }));
  // Ranked marks may share a bar. Of the others, a bar shows its largest.
  const distinct = groupBy(located, (mark) => (mark.number ? mark : mark.bar)).map(([, [mark]]) => mark);
  const flags = placeFlags(
    distinct.map((mark) => ({ ...mark, x: middle(mark.bar) })),
    left,
    right,
  );
  const roof = MARGIN.top + largest(flags.map(({ lane }) => lane + 1)) * LANE;

  // The counts alone set the scale, so that a wide usual range cannot dwarf them.
  const bases = layers.map((_, place) =>
    edges.map((_, bar) => (look === "stacked" ? sum(layers.slice(0, place).map(({ values }) => values[bar] ?? 0)) : 0)),
  );
  const tops = layers.map((layer, place) =>
    (layer.share ?? layer.values).map((value, bar) => value + bases[place][bar]),
  );
  const highest = largest(tops.map(largest)) * 1.05 || 1;
  const y = (value) => floor - (Math.min(value, highest) / highest) * (floor - roof);

  const boxes = (highs, lows, gap) =>
    highs
      .map((high, bar) => {
        const [from, to] = [x(edges[bar]), x(edges[bar + 1])];
        const [space, low] = [to - from > 3.5 ? gap * (to - from) : 0, y(lows[bar])];
        return high > lows[bar] ? `M${from + space} ${low}V${Math.min(y(high), low - 1)}H${to - space}V${low}z` : "";
      })
      .join("");
  // A line breaks off at a gap, where it would dip as though nobody had posted.
  const known = (values) => values.map((value, bar) => (missed && missed[bar] > 0.5 ? null : value));
  const gap = ([start, end]) => [
    svg("path", { class: "gap", d: `M${x(start)} ${floor}V${roof}H${x(end)}V${floor}z` }),
    x(end) - x(start) > 36 &&
      svg("text", { x: x((start + end) / 2), y: roof + 16, "text-anchor": "middle" }, say("Gap")),
  ];
  const steps = (values) =>
    values
      .map((value, bar) =>
        value === null ? "" : `${values[bar - 1] == null ? "M" : "L"}${x(edges[bar])} ${y(value)}H${x(edges[bar + 1])}`,
      )
      .join("");
  const line = (values) =>
    values
      .map((value, bar) => (value === null ? "" : `${values[bar - 1] == null ? "M" : "L"}${middle(bar)} ${y(value)}h0`))
      .join("");
  const plotted = (layer, place) =>
    look === "lines"
      ? [
          layer.share &&
            svg("path", {
              class: "interval",
              style: `fill: var(--${layer.colour})`,
              d: boxes(layer.high, layer.low, 0),
            }),
          svg("path", {
            class: edges.length > 200 ? "line thin" : "line",
            style: `stroke: var(--${layer.colour})`,
            d: line(layer.share ?? known(layer.values)),
          }),
        ]
      : svg("path", { style: `fill: var(--${layer.colour})`, d: boxes(tops[place], bases[place], 0.08) });

  const level = (value) => [
    svg("path", { class: value ? "grid" : "axis", d: `M${left} ${y(value)}H${right}` }),
    svg(
      "text",
      { x: left - 6, y: y(value) + 4, "text-anchor": "end" },
      layers[0].share ? percent(value) : value >= 1e5 ? `${whole(value / 1000)}k` : whole(value),
    ),
  ];
  const tick = ({ time, lines }) => [
    svg("path", { class: "axis", d: `M${x(time)} ${floor}v5` }),
    lines.map((text, row) =>
      svg(
        "text",
        { x: x(time), y: floor + 18 + 14 * row, "text-anchor": x(time) > right - 28 ? "end" : "middle" },
        text,
      ),
    ),
  ];
  const flag = (mark) => {
    const [top, foot] = [MARGIN.top + mark.lane * LANE - 4, y(largest(tops.map((values) => values[mark.bar])))];
    const side = mark.left < mark.x ? { x: mark.x - 4, "text-anchor": "end" } : { x: mark.x + 4 };
    const label = svg(
      "text",
      { ...side, y: top + 11, lang: languageOf(mark.label) },
      mark.number && svg("tspan", {}, `${mark.number} `),
      mark.label,
    );
    const stem = [svg("path", { d: `M${mark.x} ${foot}V${top}` }), svg("circle", { cx: mark.x, cy: foot, r: 2.5 })];
    return svg("a", { class: "flag", href: mark.href }, mark.title && svg("title", {}, mark.title), stem, label);
  };

  const picture = svg(
    "svg",
    { width, height },
    gaps.map(gap),
    upper &&
      svg("path", {
        class: "band",
        d: boxes(
          upper,
          edges.map(() => 0),
          0,
        ),
      }),
    scaleSteps(highest, layers[0].share ? 0.001 : 1).map(level),
    layers.map(plotted),
    expected && svg("path", { class: "expected", d: steps(known(expected)) }),
    ticksOf(first, last, (right - left) / 62).map(tick),
    flags.map(flag),
  );
  const layerAt = (bar, pixel) => {
    const covering = layers.filter((_, place) => layers[place].values[bar] > 0 && y(tops[place][bar]) <= pixel);
    const distance = (layer) => Math.abs(y((layer.share ?? layer.values)[bar]) - pixel);
    const nearest = layers.toSorted((a, b) => distance(a) - distance(b));
    if (look === "lines") return nearest[0];
    return covering.at(look === "stacked" ? 0 : -1) ?? layers.findLast(({ values }) => values[bar] > 0);
  };
  return { picture, x, timeAt, layerAt, roof, floor };
}

export function sparkline(values, colour) {
  const top = largest(values ?? []) || 1;
  const steps = (values ?? []).map((value) => `V${31 - (30 * value) / top}h${96 / values.length}`).join("");
  const shape = svg("path", { d: `M0 32${steps}V32z`, style: `fill: var(--${colour})` });
  return svg("svg", { class: "spark", viewBox: "0 0 96 32", preserveAspectRatio: "none", "aria-hidden": true }, shape);
}
