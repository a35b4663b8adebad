// One burst: its row in the list and its detail. Themes and tracked words borrow the parts.

const groups = new Map(data.groups.map((group) => [group.id, group]));
const themes = new Map(data.themes.map((theme) => [theme.topic, theme]));
data.details.forEach((detail, place) => (data.bursts[place].detail = detail));

const RECURS = { daily: "at the same time of day", weekly: "at the same time of the week", yearly: "around the same date each year" };

/** What a reader should know before quoting a burst, each as a tag and a sentence. */
function cautions({ ongoing, loudest, copied, recurs }) {
  return [
    ongoing && ["Still rising", `It reaches the last ${period}, which was not over when the posts end, so its counts may grow.`],
    loudest >= 0.3 && ["One loud account", `A single account wrote ${percent(loudest)} of these posts.`],
    copied >= 0.5 && ["Mostly copies", `${percent(copied)} of these posts are reposts or copied text.`],
    recurs && [`Recurs ${recurs}`, `A similar burst comes ${RECURS[recurs]}.`],
  ].filter(Boolean);
}

function sentence({ posts, accounts, expected, ratio }) {
  const who = accounts ? ` from ${count(accounts, "account")}` : "";
  const usual =
    expected >= 1 && ratio
      ? [el("b", {}, `${rough(ratio)} times the usual`), ` (${rough(expected)}).`]
      : ["where ", el("b", {}, "less than one post"), " is usual."];
  return [el("b", {}, count(posts, "post")), `${who}, `, usual];
}

function leaders(burst, splits) {
  const led = splits.filter(({ id }) => burst.led?.includes(id)).slice(0, 2);
  const named = led.map(({ id, share, usual }) => {
    const { column, group, inferred } = groups.get(id);
    const who = inferred ? ["accounts inferred as ", el("b", {}, group)] : [`${column} `, el("b", {}, group)];
    return [who, ` (${percent(share)}, usually ${percent(usual)})`];
  });
  // "Led by" would be quoted as "wrote most of it".
  const opening = led.every(({ share }) => share > 0.5) ? "Led by " : "More than usual came from ";
  return named.length > 0 && el("p.sentence", {}, opening, joined(named, " and "), ".");
}

/** A series from bin number `bin` on, with its times and the posts that fall in one of `bursts`. */
function seriesColumns(series, bin, bursts) {
  const time = data.bins.time.slice(bin, bin + series.posts.length);
  const during = (when) => bursts.some(({ start, end }) => start <= when && when <= end);
  return { time, ...series, inside: series.posts.map((posts, at) => (during(time[at]) ? posts : 0)) };
}

function burstRow(burst) {
  const { series, bin } = burst.detail ?? {};
  const text = [
    el("b", {}, burst.label),
    el("span.note", {}, el("span", {}, burst.when), " ", el("span.size", {}, count(burst.posts, "post"))),
    el("span.tags", {}, cautions(burst).map(([tag]) => el("span.tag", {}, tag))),
  ];
  return [burst.rank, text, series && sparkline(series.posts, seriesColumns(series, bin, [burst]).inside)];
}

function burstDetail(burst) {
  const { series, bin, examples, voices, hashtag_posts, groups: splits } = burst.detail ?? {};
  const posts = rows(examples);
  const quoted = [
    block("First post", posts.filter((post) => post.role === "first").map(quote)),
    block("Example posts", posts.filter((post) => post.role !== "first").map(quote)),
  ].filter(Boolean);
  const tagged = split(hashtag_posts);
  const hashtags = split(burst.hashtags).map((tag, place) => [searchFor(`#${tag}`, "link"), +tagged[place]]);
  const facts = [
    block("Words that rose", wordList(burst.words)),
    block("Hashtags, by posts", bars(hashtags)),
    block("Most active accounts, by posts", bars(rows(voices).map(({ user, posts }) => [user, posts]))),
  ];
  const theme = themes.get(burst.topic);
  const kind = burst.kind === "event" ? "News event" : "Rise in a theme";
  const evidence = burst.q_value === null ? "" : ` q ${burst.q_value < 0.001 ? "< 0.001" : `= ${burst.q_value}`}.`;
  return [
    kicker(`Burst ${burst.rank}`, `${burst.when} · ${kind}`, `burst-${burst.rank}`),
    el("h3", {}, burst.label),
    el("p.sentence", {}, sentence(burst)),
    leaders(burst, rows(splits)),
    cautions(burst).map(([tag, text]) => el("p.flag", {}, el("b", {}, `${tag}. `), text)),
    series
      ? burstChart(burst, seriesColumns(series, bin, [burst]))
      : el("p.empty", {}, `To keep this file small, only the top ${whole(data.details.length)} bursts come with a chart and more. The result folder has them all.`),
    sideBySide(quoted.length ? quoted : facts.splice(0, 1), facts),
    block("Who was talking", groupTables(burst, rows(splits))),
    el("p.note", {}, `Topic ${burst.topic}`, theme && [", ", linkTo(`theme-${theme.topic}`, theme.label)], `.${evidence} `, editHint(burst.topic)),
  ];
}

function burstChart(burst, columns) {
  const build = (columns, plot) => {
    const figure = volumeFigure("burst", columns, plot, "In this burst");
    const top = { x: stamp(burst.peak), y: columns.posts[columns.time.indexOf(burst.peak)] ?? 0 };
    const font = { color: colour("burst"), weight: 700 };
    figure.layout.annotations = [{ ...top, text: "Peak", font, bgcolor: "white", yanchor: "bottom", showarrow: false }];
    figure.layout.yaxis.range = [0, 1.14 * largest([...columns.posts, ...columns.upper])];
    return figure;
  };
  const title = `${burst.label}: posts per ${period}`;
  const caption = `Posts on this topic, per ${period}`;
  const hint = burst.kind === "event" ? "An event is counted only while it lasts." : "";
  return chart({ name: `burst-${burst.rank}`, caption, hint, title, columns: () => columns, build });
}

const columnName = ({ column, inferred }) => (inferred ? "Inferred attribute" : column);

function groupTables(burst, splits) {
  if (!splits.length) return [];
  const byColumn = new Map();
  for (const part of splits) {
    const name = columnName(groups.get(part.id));
    byColumn.set(name, [...(byColumn.get(name) ?? []), part]);
  }
  const role = (name, id, text) => burst[name]?.includes(id) && el("span.tag", {}, text);
  const tables = [...byColumn].map(([name, parts]) => {
    const top = largest(parts.flatMap(({ share, usual }) => [share, usual]));
    const line = ({ id, share, usual, accounts, time }) => [
      [groups.get(id).group, " ", role("led", id, "Led"), role("first", id, "First")],
      meter(share / top, usual === null ? null : usual / top),
      el("b", {}, percent(share)),
      usual === null ? "–" : percent(usual),
      usual ? `${rough(share / usual)}×` : "–",
      whole(accounts),
      time === null ? "–" : moment(time, false),
    ];
    return table("split ruled", [name, el("span.unseen", {}, "Chart"), "Share", "Usual", "Ratio", "Accounts", "First post"], parts.map(line));
  });
  const inferred = splits.some(({ id }) => groups.get(id).inferred);
  const records = () =>
    splits.map(({ id, accounts, posts, share, usual, time }) => {
      const { column, group, inferred } = groups.get(id);
      return { column, group, inferred, accounts, posts, share, usual_share: usual, [`first post (${data.zone})`]: time && stamp(time) };
    });
  const note = [
    "The tick marks a group’s usual share: its part of the other posts of that time. Where there are many groups, the rest are in groups.csv.",
    inferred && " Inferred attributes are estimates, and their shares count accounts.",
    " ",
    el("button.link", { onclick: () => saveCsv(`burst-${burst.rank}-groups`, records()) }, "Save as CSV"),
  ];
  return [tables, el("p.note", {}, note)];
}

function quote({ user, time, text, url }) {
  // Only a web address becomes a link, and the link says where it leads.
  const site = /^https?:\/\//i.test(url) && URL.canParse(url) && new URL(url).hostname;
  const source = site ? el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, `Open on ${site}`) : url;
  const byline = joined([user && el("b", {}, el("bdi", {}, user)), moment(time), source], " · ");
  const lang = /[\u3040-\u30ff]/.test(text) ? "ja" : "";
  return el("div.post", {}, el("p.note", {}, byline), el("blockquote", { lang, dir: "auto" }, text));
}

function meter(length, mark = null) {
  const tick = mark !== null && el("u", { style: `left: ${100 * mark}%` });
  return el("span.meter", {}, el("i", { style: `width: ${100 * length || 0}%` }), tick);
}

function bars(pairs) {
  const top = largest(pairs.map(([, posts]) => posts || 0));
  const line = ([name, posts]) => [name, meter(posts / top), posts >= 0 && rough(posts)];
  return pairs.length ? [table("bars", null, pairs.map(line))] : [];
}

function kicker(name, facts, hash) {
  const link = tool("Copy link", (event) => copy(here(hash), event.target));
  return el("p.kicker", {}, el("span", {}, el("b", {}, name), facts && ` · ${facts}`), link);
}

function searchFor(word, className = "") {
  const title = `List the bursts with ${word}`;
  return el("button", { className, title, onclick: () => filterBursts({ words: word }) }, word);
}

const block = (heading, contents) => contents.length > 0 && [el("h4", {}, heading), contents];
const sideBySide = (left, right) => el("div.columns", {}, el("div", {}, left), el("div", {}, right));
const wordList = (words) => (words ? [el("div.words", {}, split(words).map((word) => searchFor(word)))] : []);
const linkTo = (hash, text) => el("a", { href: `#${hash}` }, text);
const editHint = (topic) => [
  "Name it with ", el("code", {}, `wadai report DIR --rename ${topic}="Name"`),
  ", or leave it out with ", el("code", {}, `--hide ${topic}`), ".",
];
