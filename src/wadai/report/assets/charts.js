// Plotly charts with their save buttons, and the list's small charts.

const plotlyLoaded = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
const touch = matchMedia("(pointer: coarse)").matches;

/** Keep users' words from being read as Plotly's markup. */
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function fill(spec, blanks) {
  if (Array.isArray(spec)) return spec.map((item) => fill(item, blanks));
  if (typeof spec === "string" && spec.startsWith("$")) return blanks[spec.slice(1)];
  if (!spec || typeof spec !== "object") return spec;
  return Object.fromEntries(Object.entries(spec).map(([key, item]) => [key, fill(item, blanks)]));
}

function figureOf(spec, columns, plot, blanks) {
  const ticks = Math.min(columns.time.length, Math.ceil(plot.clientWidth / 75));
  const time = columns.time.map(stamp);
  const figure = fill(spec, { clock: data.clock, ticks, ...columns, time, ...blanks });
  figure.layout.dragmode = touch ? false : "zoom"; // a finger on a chart should scroll the page
  if (narrow.matches) figure.layout.margin.l = 42;
  return figure;
}

function volumeFigure(kind, columns, plot, insideName) {
  const spec = data.figures[kind][+(columns.time.length > data.mostBars)];
  const upper = columns.upper?.map((value) => value ?? 0);
  const lower = upper?.map((value, bin) => Math.max(0, 2 * columns.expected[bin] - value));
  const figure = figureOf(spec, columns, plot, { upper, lower, inside_name: insideName });
  // A lone bar has no neighbour to take its width from, which is in milliseconds.
  if (columns.time.length === 1) for (const bars of figure.data) bars.width = 200 * binSeconds;
  if (largest([...columns.posts, ...(upper ?? [])]) < 4) figure.layout.yaxis.dtick = 1;
  if (!columns.inside.some(Boolean)) figure.data.splice(1, 1);
  figure.layout.margin.b = narrow.matches && lower ? 88 : 68;
  return figure;
}

/**
 * A captioned chart. `columns()` gives its table, and `build(columns, plot)` its Plotly figure.
 * The element's `draw()` draws it again; it also follows changes of width.
 */
function chart({ name, caption, hint, title = caption, columns, build }) {
  const plot = el("div.plot", { role: "img", ariaLabel: `Chart: ${title}` });
  const save = (format) =>
    tool(
      format.toUpperCase(),
      () => (format === "csv" ? saveColumns(name, columns()) : saveImage(plot, name, title, format)),
      `Save chart as ${format.toUpperCase()}: ${title}`,
    );
  const heading = el("span", {}, el("b", {}, caption), hint && el("span.note", {}, hint));
  const tools = el("span.tools", {}, ["svg", "png", "csv"].map(save));
  const figure = el("figure", {}, el("figcaption", {}, heading, tools), plot);
  let width = 0;
  figure.draw = async () => {
    await plotlyLoaded;
    if (!plot.clientWidth) return;
    width = plot.clientWidth;
    const { data: traces, layout } = build(columns(), plot);
    Object.assign(layout, { width, height: plot.clientHeight });
    await Plotly.react(plot, traces, layout, { displayModeBar: false, showTips: false });
    figure.dispatchEvent(new Event("drawn"));
  };
  plotlyLoaded.then(() => new ResizeObserver(() => plot.clientWidth !== width && figure.draw()).observe(plot));
  return figure;
}

function saveColumns(name, { time, inside, ...columns }) {
  const bursting = inside && { in_burst: inside };
  saveCsv(name, rows({ [`time (${data.zone})`]: time.map(stamp), ...columns, ...bursting }));
}

/** Save a chart with a title and a source line, since it will travel without the page. */
async function saveImage(plot, name, title, format) {
  await plotlyLoaded;
  const layout = structuredClone(plot.layout);
  const subtitle = { text: plain(`Times in ${data.zone}. Made with wadai ${version}.`) };
  const font = { size: narrow.matches ? 12 : 16, color: colour("ink"), weight: 700 };
  const place = { x: 0, y: 1, yanchor: "top", pad: { l: 10, t: 20 } };
  layout.title = { text: plain(title), font, ...place, subtitle };
  layout.margin.t += 76;
  const size = { width: layout.width, height: layout.height + 76, scale: format === "png" ? 3 : 1 };
  download(`${name}.${format}`, await Plotly.toImage({ data: plot.data, layout }, { format, ...size }));
}

/** A small stepped chart of `values`, with `inside` drawn over it in the bursts' colour. */
function sparkline(values, inside, base = "ordinary") {
  const node = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = node("svg"), top = largest(values) || 1;
  svg.setAttribute("viewBox", "0 0 88 32");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.ariaHidden = "true";
  for (const [series, shade] of inside ? [[values, base], [inside, "burst"]] : [[values, base]]) {
    // One step for each pixel at most, keeping the peaks.
    const size = Math.ceil(series.length / 88), steps = Math.ceil(series.length / size);
    const step = (_, place) => {
      const value = largest(series.slice(place * size, (place + 1) * size));
      return `V${31 - (30 * value) / top}h${88 / steps}`;
    };
    const path = svg.appendChild(node("path"));
    path.setAttribute("d", `M0 31${Array.from({ length: steps }, step).join("")}V${shade === base ? 32 : 31}H0z`);
    path.style.fill = `var(--${shade})`;
  }
  return svg;
}
