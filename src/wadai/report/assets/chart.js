// A chart over time. It zooms by dragging, buttons or keys, and each bar leads to its posts.

import { change, link, state, watch } from "./address.js";
import { briefly, edgesOf, lengthOf, placeIn, spanUpTo, stamp, unstamp } from "./clock.js";
import { data } from "./data.js";
import { el, explain, fill, notice, tool, written } from "./dom.js";
import { draw } from "./drawing.js";
import { nPosts, percent, periodName, rough, say } from "./language.js";
import { saveCsv, saveImage } from "./saving.js";
import { barsOf } from "./series.js";

export const wholeSpan = () => [data.edges[0], data.edges.at(-1)];
export const postsAddress = (selection) => link("posts", null, selection);

/** Return the span that the address asks for. An end that it leaves open is that of `home`. */
export function askedSpan(home) {
  const [from, to] = [unstamp(state("from"), false), unstamp(state("to"), true)];
  const [start, end] = wholeSpan();
  const [first, last] = [
    from ?? (to !== null && to <= home[0] ? start : home[0]),
    to ?? (from >= home[1] ? end : home[1]),
  ];
  const span = [Math.max(first, start), Math.min(last, end)];
  return span[0] < span[1] ? span : home;
}

/** Return the state that shows a span, rounded outwards to whole minutes, hours or days. */
export function zoomState([first, last]) {
  const unit = ["1d", "1h"].find((size) => last - first > 10 * lengthOf(size)) ?? "1m";
  const [start, end] = wholeSpan();
  const from = edgesOf(unit, Math.floor(Math.max(first, start)), 0)[0];
  const to = edgesOf(unit, Math.ceil(Math.min(last, end)) - 1, 0)[1];
  return { from: briefly(from, false), to: briefly(Math.max(to, from + 300), true), page: null };
}

/**
 * `layers` are drawn one over another, or with `look` as "stacked" bars or as "lines". `home` is
 * the span shown until the reader zooms, `usual` a series with `expected` and `upper`, `marks()`
 * gives the flags, and `views` are named spans.
 */
export function chart({ name, title, home = wholeSpan(), marks = () => [], views = [], look, ...content }) {
  const plot = el("div.plot", { tabIndex: 0, role: "group" });
  plot.ariaLabel = say("Chart: {title}. Arrow keys choose a bar, Enter lists its posts, plus and minus zoom.", {
    title,
  });
  const [caption, cursor, readout] = [el("b"), el("div.cursor", { hidden: true }), el("p.readout", { role: "status" })];
  let [bars, drawn, chosen, pressed, turn] = [null, null, null, null, 0];

  const selectionOf = (layer, bar) => ({
    ...layer.selection,
    since: stamp(bars.edges[bar]),
    until: stamp(bars.edges[bar + 1]),
  });
  const swatch = (colour) => el("i.swatch", { style: `background: var(--${colour})` });

  function describe(bar) {
    const entry = (layer) => {
      const posts = bar !== null && nPosts(layer.values[bar]);
      const count =
        posts && layer.selection && !data.private && layer.values[bar]
          ? el("a", { href: postsAddress(selectionOf(layer, bar)) }, posts)
          : posts;
      const share =
        layer.share?.[bar] != null &&
        ` ${percent(layer.share[bar])} (${percent(layer.low[bar])}–${percent(layer.high[bar])})`;
      return el("span", {}, swatch(layer.colour), written("span", layer.name), share, count && [" ", count]);
    };
    const level = bar !== null && bars.expected?.[bar] != null && ` ${rough(bars.expected[bar])}`;
    fill(
      readout,
      bar !== null && el("b", {}, spanUpTo(bars.edges[bar], bars.edges[bar + 1])),
      bars.layers.toReversed().map(entry),
      bars.expected && el("span", {}, el("i.swatch.dashed"), say("Expected"), level),
      bars.upper && bar === null && el("span", {}, swatch("band"), say("Usual range")),
      bars.missed && (bar === null || bars.missed[bar] > 0) && el("span", {}, swatch("gap"), say("Posts were missed")),
    );
  }

  function shade(from, to) {
    const [left, width] = [Math.min(from, to), Math.max(Math.abs(to - from), 2)];
    cursor.style.cssText = `left:${left}px;width:${width}px;top:${drawn.roof}px;height:${drawn.floor - drawn.roof}px`;
    cursor.hidden = false;
  }

  function choose(bar) {
    chosen = Math.min(Math.max(bar, 0), bars.edges.length - 2);
    shade(drawn.x(bars.edges[chosen]), drawn.x(bars.edges[chosen + 1]));
    describe(chosen);
  }

  function open(layer) {
    if (layer?.selection && !data.private && layer.values[chosen])
      location.hash = postsAddress(selectionOf(layer, chosen));
  }

  function zoom(factor, shift = 0) {
    const [first, last] = askedSpan(home);
    const centre =
      factor < 1 && chosen !== null ? (bars.edges[chosen] + bars.edges[chosen + 1]) / 2 : (first + last) / 2;
    const half = ((last - first) * factor) / 2;
    const middle = Math.max(Math.min(centre + 2 * half * shift, wholeSpan()[1] - half), wholeSpan()[0] + half);
    change(zoomState([middle - half, middle + half]));
  }
  const reset = () => change({ from: null, to: null, page: null });

  async function redraw() {
    const [own, width] = [++turn, plot.clientWidth];
    if (!width) return;
    plot.ariaBusy = "true";
    const [next, flags] = await Promise.all([barsOf(content, askedSpan(home), width).catch((error) => error), marks()]);
    if (own !== turn) return;
    plot.ariaBusy = "false";
    [bars, chosen, cursor.hidden] = [next instanceof Error ? null : next, null, true];
    if (!bars) return fill(plot, notice(explain(next)));
    drawn = draw(bars, { width, height: plot.clientHeight, marks: flags, look });
    fill(plot, drawn.picture, cursor);
    const period = periodName(bars.unit);
    fill(
      caption,
      bars.layers[0].share
        ? say("Share of posts per {period}, with 95% intervals", { period })
        : say("Posts per {period}", { period }),
    );
    describe(null);
  }

  const pixelOf = (event) => event.clientX - plot.getBoundingClientRect().left;
  const barOf = (event) => placeIn(bars.edges, drawn.timeAt(pixelOf(event)));
  plot.onpointerdown = (event) => {
    if (!bars || event.button || event.target.closest("a")) return;
    pressed = pixelOf(event);
    plot.setPointerCapture(event.pointerId);
  };
  plot.onpointermove = (event) => {
    if (pressed !== null) shade(pressed, pixelOf(event));
    else if (bars) choose(barOf(event));
  };
  plot.onpointercancel = () => {
    [pressed, cursor.hidden] = [null, true];
  };
  plot.onpointerup = (event) => {
    if (pressed === null) return;
    const ends = [pressed, pixelOf(event)].toSorted((a, b) => a - b);
    pressed = null;
    if (ends[1] - ends[0] > 8) return change(zoomState(ends.map(drawn.timeAt)));
    choose(barOf(event));
    // A finger has no hover, so its tap shows the counts, which are links.
    if (event.pointerType === "mouse") open(drawn.layerAt(chosen, event.clientY - plot.getBoundingClientRect().top));
  };
  plot.onkeydown = (event) => {
    const step = (by) => (event.shiftKey ? zoom(1, by / 2) : choose(chosen === null ? 0 : chosen + by));
    const action = {
      ArrowLeft: () => step(-1),
      ArrowRight: () => step(1),
      Home: () => choose(0),
      End: () => choose(Infinity),
      Enter: () => open(bars.layers.findLast(({ values }) => values[chosen] > 0)),
      "+": () => zoom(1 / 3),
      "=": () => zoom(1 / 3),
      "-": () => zoom(3),
      0: reset,
    }[event.key];
    if (!action || !bars || event.target !== plot || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };

  function save(format) {
    if (!bars) return;
    if (format !== "csv")
      return saveImage(drawn.picture, name, `${title} · ${caption.textContent}`, bars.layers, format);
    const columns = [
      ...bars.layers.flatMap((layer) => [
        [layer.name, layer.values],
        ...["share", "low", "high"].map((part) => [`${layer.name} ${part}`, layer[part]]),
      ]),
      ["expected", bars.expected],
      ["upper", bars.upper],
      ["missed", bars.missed],
    ].filter(([, values]) => values);
    const line = (next, bar) => [
      stamp(bars.edges[bar]),
      stamp(next),
      ...columns.map(([, values]) => (values[bar] === null ? null : +values[bar].toFixed(5))),
    ];
    saveCsv(name, ["since", "until", ...columns.map(([heading]) => heading)], bars.edges.slice(1).map(line));
  }

  const back = tool(say("Reset"), reset);
  const zoomTools = [
    tool("‹", () => zoom(1, -0.5), say("Earlier")),
    tool("−", () => zoom(3), say("Zoom out")),
    tool("+", () => zoom(1 / 3), say("Zoom in")),
    tool("›", () => zoom(1, 0.5), say("Later")),
  ];
  const viewTools = views.map(([text, span]) => tool(text, () => change(zoomState(span))));
  const saveTools = ["svg", "png", "csv"].map((format) =>
    tool(format.toUpperCase(), () => save(format), say("Save chart as {format}", { format: format.toUpperCase() })),
  );
  watch(() => {
    back.disabled = !state("from") && !state("to");
    return redraw();
  });
  new ResizeObserver(redraw).observe(plot);
  const [named, zooms, saves] = [viewTools, [zoomTools, back], saveTools].map(
    (some) => some.length > 0 && el("span.tools", {}, some),
  );
  return el("figure", {}, el("figcaption", {}, caption, named, zooms), plot, el("div.foot", {}, readout, saves));
}
