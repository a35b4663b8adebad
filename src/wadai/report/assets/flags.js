// The timeline's labels. A flag is a stem that rises from a burst's peak to one of several lanes
// above the chart, with the label to one side. Lane 0 is the highest.

const LANE = 20;

function clash(a, b) {
  if (a.lane === b.lane) return a.left < b.right + 12 && b.left < a.right + 12;
  const [high, low] = a.lane < b.lane ? [a, b] : [b, a];
  return high.x !== low.x && low.left - 5 < high.x && high.x < low.right + 5;
}

/** Pick one of each label's places so that none clash, or give up after a bounded search. */
function arrange(labels) {
  const ordered = labels.toSorted((a, b) => a.x - b.x);
  let tries = 400;
  const search = (placed) => {
    if (placed.length === ordered.length) return placed;
    for (const flag of ordered[placed.length].places) {
      if (placed.some((other) => clash(flag, other))) continue;
      const found = tries-- > 0 && search([...placed, flag]);
      if (found) return found;
    }
    return null;
  };
  return search([]);
}

function shorten(label, pen, room) {
  const letters = [...label].slice(0, 80);
  while (pen.measureText(label).width > room) {
    letters.pop();
    label = `${letters.join("").replace(/[\s,·]+$/, "")}…`;
  }
  return label;
}

/** Place flags for as many of `bursts` as fit, earlier ones first. `xOf` is in pixels. */
function placeFlags(bursts, xOf, width) {
  const [most, lanes, room] = narrow.matches ? [5, 5, 125] : [Math.ceil(width / 90), 5, 200];
  const pen = el("canvas").getContext("2d");
  pen.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;
  const labels = [];
  let flags = [];
  for (const burst of bursts.slice(0, most)) {
    const x = xOf(burst), label = shorten(burst.label, pen, room);
    const size = pen.measureText(`${burst.rank} ${label}`).width + 4;
    const sides = [{ left: x, right: x + size }, { left: x - size, right: x }];
    const inside = sides.filter(({ left, right }) => left >= 0 && right <= width);
    const places = [...Array(lanes).keys()].flatMap((lane) =>
      inside.map((side) => ({ burst, label, x, lane, ...side })),
    );
    const free = places.find((flag) => !flags.some((other) => clash(flag, other)));
    const arranged = arrange([...labels, { x, places }]) ?? (free && [...flags, free]);
    if (!arranged) continue;
    labels.push({ x, places });
    flags = arranged;
  }
  return flags;
}

function addFlags(layout, columns, plot, bursts, chosen) {
  const { margin } = layout;
  const width = plot.clientWidth - margin.l - margin.r;
  const height = plot.clientHeight - margin.t - margin.b;
  const [first, last] = layout.xaxis.range.map(unstamp);
  const flags = placeFlags(bursts, ({ peak }) => ((peak - first) / (last - first)) * width, width);

  const roof = 1 - (largest(flags.map(({ lane }) => lane + 1)) * LANE) / height;
  const highest = largest(columns.posts) * 1.04 || 1;
  Object.assign(layout.yaxis, { domain: [0, roof], range: [0, highest] });

  const paper = { xref: "paper", yref: "paper" };
  const top = (lane) => 1 - (lane * LANE) / height;
  layout.shapes = flags.map(({ burst, x, lane }) => ({
    ...paper,
    type: "line",
    x0: x / width,
    x1: x / width,
    y0: (roof * (columns.posts[columns.time.indexOf(burst.peak)] ?? 0)) / highest,
    y1: top(lane),
    line: burst === chosen ? { color: colour("ink"), width: 1.5 } : { color: "#9a958b", width: 0.8 },
  }));
  layout.annotations = flags.map(({ burst, label, x, lane, left }) => ({
    ...paper,
    name: String(burst.rank),
    text: `<span style="color:${colour("burst")}"><b>${burst.rank}</b></span> ${plain(label)}`,
    font: { size: 12.5, color: colour("ink"), weight: burst === chosen ? 600 : 400 },
    x: x / width,
    xanchor: left < x ? "right" : "left",
    xshift: left < x ? -2 : 2,
    y: top(lane),
    yanchor: "top",
    yshift: 2,
    showarrow: false,
    captureevents: true,
  }));
}
