// The timeline's labels. A flag is a stem that rises from a burst's peak to one of several lanes
// above the chart, with the label to one side. Lane 0 is the highest.

const LANES = 5;
const LANE = 20; // pixels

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
  while (pen.measureText(label).width > room) {
    kept = kept.replace(/,?\s+\S*$|.$/su, "");
    label = `${kept}…`;
  }
  return label;
}

/** Place flags for as many of `bursts` as fit, earlier ones first. `xOf` is in pixels. */
function placeFlags(bursts, xOf, width) {
  const [most, room] = narrow.matches ? [5, 125] : [Math.ceil(width / 90), 210];
  const pen = el("canvas").getContext("2d");
  pen.font = `600 12.5px ${getComputedStyle(document.body).fontFamily}`;
  const labels = [];
  let flags = [];
  const add = (burst, label) => {
    const x = xOf(burst), size = pen.measureText(`${burst.rank} ${label}`).width + 4;
    const sides = [{ left: x, right: x + size }, { left: x - size, right: x }];
    const inside = sides.filter(({ left, right }) => left >= 0 && right <= width);
    const places = [...Array(LANES).keys()].flatMap((lane) =>
      inside.map((side) => ({ burst, label, x, lane, ...side })),
    );
    const free = places.find((flag) => !flags.some((other) => clash(flag, other)));
    const arranged = free ? [...flags, free] : arrange([...labels, places]);
    if (arranged) labels.push(places);
    flags = arranged ?? flags;
    return arranged;
  };
  for (const burst of bursts.slice(0, most)) {
    add(burst, shorten(burst.label, pen, room)) || add(burst, shorten(burst.label, pen, 95));
  }
  // The fewer lanes, the taller the chart.
  for (let lanes = 1; lanes < LANES; lanes++) {
    const tighter = arrange(labels.map((places) => places.filter(({ lane }) => lane < lanes)));
    if (tighter) return tighter;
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
  layout.shapes = flags.flatMap(({ burst, x, lane }) => {
    const foot = (roof * (columns.posts[columns.time.indexOf(burst.peak)] ?? 0)) / highest;
    const line = { color: colour(burst === chosen ? "ink" : "muted"), width: burst === chosen ? 1.5 : 0.6 };
    // The dot shows where the bar ends and the stem begins.
    const dot = { xsizemode: "pixel", ysizemode: "pixel", x0: -2.5, x1: 2.5, y0: -2.5, y1: 2.5 };
    return [
      { ...paper, type: "line", line, x0: x / width, x1: x / width, y0: foot, y1: top(lane) },
      { ...paper, ...dot, type: "circle", line, fillcolor: line.color, xanchor: x / width, yanchor: foot },
    ];
  });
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
