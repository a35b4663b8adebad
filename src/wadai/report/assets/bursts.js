// The timeline and the list of bursts, which share one set of filters.

const form = $("#filters");
const everything = [data.bins.time[0], data.end - 1];
let span = everything;
let matching = data.bursts;

const fold = (text) => text.normalize("NFKC").toLowerCase();
const ORDERS = {
  rank: (a, b) => a.rank - b.rank,
  oldest: (a, b) => a.start - b.start,
  newest: (a, b) => b.start - a.start,
  posts: (a, b) => b.posts - a.posts,
};

const burstBrowser =
  form &&
  new Browser($("#bursts"), {
    key: (burst) => `burst-${burst.rank}`,
    row: burstRow,
    detail: burstDetail,
    onChoose: redrawTimeline,
  });

function applyFilters() {
  const { words, kind, recurs, who, order } = Object.fromEntries(new FormData(form));
  const terms = fold(words).split(/[\s,、]+/).filter(Boolean);
  const [role, group] = (who ?? "").split(":");
  const searchable = (burst) =>
    (burst.text ??= fold([burst.label, burst.words, ...split(burst.hashtags).map((tag) => `#${tag}`)].join(" ")));
  matching = data.bursts.filter(
    (burst) =>
      burst.end >= span[0] &&
      burst.start <= span[1] &&
      (!kind || (kind === "ongoing" ? burst.ongoing : burst.kind === kind)) &&
      (!recurs || (recurs === "any" ? burst.recurs : (burst.recurs ?? "once") === recurs)) &&
      (!who || burst[role]?.includes(+group)) &&
      terms.every((term) => searchable(burst).includes(term)),
  );
  const all = data.bursts.length;
  $("#matches").textContent =
    matching.length < all
      ? `${whole(matching.length)} of ${count(all, "burst")} ${matching.length === 1 ? "matches" : "match"}.`
      : "Topics that rose far above their usual level.";
  explain(matching.length ? "" : "No burst matches. Try a shorter word, or clear the filters.");
  burstBrowser.show([...matching].sort(ORDERS[order]));
}

function explain(text) {
  Object.assign($("#lost"), { textContent: text, hidden: !text });
}

function setSpan([from, to]) {
  span = [Math.max(from, everything[0]), Math.min(to, everything[1])];
  if (!form) return redrawTimeline();
  [form.from.value, form.to.value] = span.map((time) => stamp(time).slice(0, 10));
  applyFilters();
}

/** List the bursts that have these values in the form, and no other filter. */
function filterBursts(values) {
  if (!form) return;
  form.reset();
  for (const [name, value] of Object.entries(values)) form[name].value = value;
  if (values.who) $("#fold").ariaExpanded = true;
  setSpan(everything);
  $("#bursts").scrollIntoView();
  burstBrowser.link(0)?.focus({ preventScroll: true });
}

function openBurst(rank) {
  const burst = data.bursts.find((burst) => burst.rank === rank);
  if (!form) return;
  if (!burst) {
    explain(`Burst ${rank} is not on this page. It may be in a hidden topic, or only in bursts.csv.`);
    return $("#bursts").scrollIntoView();
  }
  if (!matching.includes(burst)) filterBursts({});
  explain("");
  burstBrowser.reveal(burst);
}

function visibleBins() {
  const { time } = data.bins;
  const from = Math.max(0, time.findLastIndex((start) => start <= span[0]));
  const to = Math.max(from, time.findLastIndex((start) => start <= span[1])) + 1;
  return Object.fromEntries(Object.entries(data.bins).map(([name, all]) => [name, all.slice(from, to)]));
}

const timeline = chart({
  name: "timeline",
  caption: `Posts per ${period}`,
  hint: `${form ? "Choose a label to open its burst. " : ""}Drag across the chart to zoom, and double-click to return.`,
  columns: visibleBins,
  build(columns, plot) {
    const figure = volumeFigure("timeline", columns, plot, "In a burst");
    const [first, last] = [columns.time[0], columns.time.at(-1)];
    figure.layout.xaxis.range = [first - binSeconds / 2, last + binSeconds / 2].map(stamp);
    const inView = matching.filter(({ peak }) => first <= peak && peak <= last);
    addFlags(figure.layout, columns, plot, inView, burstBrowser?.chosen);
    return figure;
  },
});

function redrawTimeline() {
  clearTimeout(redrawTimeline.timer);
  if ($(".js-plotly-plot", timeline)) redrawTimeline.timer = setTimeout(timeline.draw, 120);
}

function listenToTimeline() {
  const plot = $(".plot", timeline);
  plot.on("plotly_clickannotation", ({ annotation }) => openBurst(+annotation.name));
  plot.on("plotly_doubleclick", () => setSpan(everything));
  plot.on("plotly_relayout", (change) => {
    const [from, to] = [change["xaxis.range[0]"], change["xaxis.range[1]"]];
    // A bar is centred on its bin's start, and the hour may come without its minutes.
    const time = (text) => unstamp(text + "0000-01-01 00:00:00".slice(text.length)) + binSeconds / 2;
    if (from && to) setSpan([time(from), time(to)]);
  });
}

$("#timeline").append(timeline);
timeline.addEventListener("drawn", listenToTimeline, { once: true });

if (form) {
  const [min, max] = everything.map((time) => stamp(time).slice(0, 10));
  Object.assign(form.from, { min, max, defaultValue: min });
  Object.assign(form.to, { min, max, defaultValue: max });
  $("#fold").onclick = ({ target }) => (target.ariaExpanded = target.ariaExpanded === "false");
  form.onsubmit = (event) => event.preventDefault();
  form.oninput = ({ target }) => {
    if (target.type === "date") {
      span = [unstamp(form.from.value || min), unstamp(form.to.value || max) + DAY - 1];
    }
    applyFilters();
  };
  $("[type=reset]", form).onclick = () => {
    form.reset();
    setSpan(everything);
  };
  $("#save-bursts").onclick = () =>
    saveCsv("bursts", burstBrowser.items.map((burst) => {
      const { rank, topic, kind, label, posts, expected, ratio, accounts, q_value, words, hashtags, recurs, ongoing } = burst;
      const times = ["start", "peak", "end"].map((name) => [`${name} (${data.zone})`, stamp(burst[name])]);
      return { rank, topic, kind, label, ...Object.fromEntries(times), posts, expected, ratio, accounts, q_value, words, hashtags, recurs, ongoing };
    }));
  applyFilters();
}
