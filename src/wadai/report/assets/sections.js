// Groups, tracked words, themes and methods, and the addresses that lead into them.

function groupSection(section) {
  const FIRST_ROWS = 6;
  const tallies = new Map(data.groups.map((group) => [group.id, { ...group, led: [], first: [], posts: 0 }]));
  for (const favourites of data.favourites) Object.assign(tallies.get(favourites.id), favourites);
  for (const burst of data.bursts) {
    for (const role of ["led", "first"]) for (const id of burst[role] ?? []) tallies.get(id)[role].push(burst);
  }
  const all = [...tallies.values()];
  const stacked = (className, heading, items) =>
    items.length > 0 && el("ul", { className, ariaLabel: heading }, items.map((item) => el("li", {}, item)));
  const favourite = ({ topic, label, share, usual }) => [
    themes.has(topic) ? linkTo(`theme-${topic}`, label) : label,
    " ",
    el("span.note", {}, `${percent(share)}, usually ${percent(usual)}`),
  ];
  const topLed = ({ id, led }) => {
    const excess = (burst) => burst.excess[burst.led.indexOf(id)];
    return [...led].sort((a, b) => excess(b) - excess(a)).slice(0, 5);
  };
  const [THEMES, BURSTS] = ["Themes that it favours, and its share of them", "Top bursts that it led"];
  for (const name of new Set(all.map(columnName))) {
    const members = all.filter((group) => columnName(group) === name);
    const options = [["led", "Led by"], ["first", "First:"]].flatMap(([role, text]) =>
      members.filter((group) => group[role].length).map(({ id, group }) => new Option(`${text} ${group}`, `${role}:${id}`)),
    );
    form?.who.append(el("optgroup", { label: name }, options));

    members.sort((a, b) => b.led.length - a.led.length || b.first.length - a.first.length || b.posts - a.posts);
    const number = (group, role, ariaLabel) => {
      const onclick = () => filterBursts({ who: `${role}:${group.id}` });
      const text = whole(group[role].length);
      return group[role].length ? el("button.link", { onclick, ariaLabel: `${text} ${ariaLabel}` }, text) : text;
    };
    const line = (group) => [
      group.group,
      number(group, "led", `led by ${group.group}`),
      group.inferred ? "–" : number(group, "first", `where ${group.group} was first`),
      stacked("led", BURSTS, topLed(group).map((burst) => linkTo(`burst-${burst.rank}`, burst.label))),
      stacked("favourites", THEMES, rows(group.themes).map(favourite)),
    ];
    const headings = [name, "Bursts led", "First to post", BURSTS, members[0].inferred ? "" : THEMES];
    const overview = table("overview ruled", headings, members.map(line));
    const rest = [...overview.tBodies[0].rows].slice(FIRST_ROWS);
    const showRest = (shown) => rest.forEach((row) => (row.hidden = !shown));
    const more = tool(`Show all ${members.length}`, () => {
      showRest(rest[0].hidden);
      more.textContent = rest[0].hidden ? `Show all ${members.length}` : "Show fewer";
    });
    showRest(false);
    $(".tables", section).append(overview, rest.length ? more : "");
  }
  $("#save-groups").onclick = () =>
    saveCsv("groups", all.map(({ column, group, inferred, led, first, themes }) => ({
      column, group, inferred, bursts_led: led.length, first_to_post: inferred ? null : first.length,
      favoured_themes: themes?.label.join("; "),
    })));
}

function wordDetail({ word, total, columns, found, key }) {
  const build = (columns, plot) => volumeFigure("burst", columns, plot, "In a burst");
  const line = ({ when, posts, expected, accounts }) => [when, whole(posts), rough(expected), accounts ? whole(accounts) : "–"];
  const records = () => found.map(({ start, peak, end, when, ...counts }) => ({ word, when, ...counts }));
  const save = el("button.link", { onclick: () => saveCsv(`${key}-bursts`, records()) }, `Save ${count(found.length, "burst")} as CSV`);
  return [
    kicker("Tracked word", "", key),
    el("h3", {}, word),
    el("p.sentence", {}, el("b", {}, count(total, "post")), `, with ${found.length ? count(found.length, "burst") : "no bursts"}.`),
    chart({ name: key, caption: `Posts per ${period}`, title: `${word}: posts per ${period}`, columns: () => columns, build }),
    found.length > 0 && [
      el("h4", {}, "Largest bursts"),
      table("ruled", ["When", "Posts", "Expected", "Accounts"], found.slice(0, 10).map(line)),
      el("p.note", {}, save),
    ],
  ];
}

function wordSection(section) {
  const words = data.tracked.map(({ word, series, bursts }, place) => {
    const found = rows(bursts), total = series.posts.reduce((sum, posts) => sum + posts, 0);
    return { word, found, total, key: `word-${place + 1}`, columns: seriesColumns(series, 0, found) };
  });
  const row = ({ word, total, found, columns }) => [
    "",
    [el("b", {}, word), el("span.note", {}, `${count(total, "post")} · ${count(found.length, "burst")}`)],
    sparkline(columns.posts, columns.inside),
  ];
  const browser = new Browser(section, { key: (word) => word.key, row, detail: wordDetail });
  browser.show(words);
  return browser;
}

const allPosts = data.bins.posts.reduce((sum, posts) => sum + posts, 0);

function themeDetail({ topic, label, posts, words, series, examples }) {
  const caption = `Share of all posts, by ${$("#themes").dataset.period}`;
  const columns = () => ({ time: data.shareTimes, ...series });
  const build = (columns, plot) => {
    const figure = figureOf(data.figures.share, columns, plot, { clock: data.shareClock, name: "Share" });
    if (columns.time.length <= 14) figure.data[0].mode = "lines+markers";
    return figure;
  };
  const bursts = data.bursts.filter((burst) => burst.topic === topic).slice(0, 6);
  const lines = bursts.map((burst) => [[linkTo(`burst-${burst.rank}`, burst.label), el("div.note", {}, burst.when)], whole(burst.posts)]);
  const quoted = block("Example posts", rows(examples).map(quote));
  const facts = [block("Words", wordList(words)), block("Top bursts, with their posts", lines.length ? [table("", null, lines)] : [])];
  return [
    kicker(`Theme ${topic}`, "", `theme-${topic}`),
    el("h3", {}, label),
    el("p.sentence", {}, el("b", {}, count(posts, "post")), `, ${percent(posts / allPosts)} of the collection.`),
    chart({ name: `theme-${topic}`, caption, title: `${label}: ${caption.toLowerCase()}`, columns, build }),
    sideBySide(quoted || facts.splice(0, 1), facts),
    el("p.note", {}, editHint(topic)),
  ];
}

function themeSection(section) {
  const row = ({ topic, label, posts, series }) => [
    topic,
    [el("b", {}, label), el("span.note", {}, `${count(posts, "post")} · ${percent(posts / allPosts)}`)],
    sparkline(series.share, null, "theme"),
  ];
  const browser = new Browser(section, { key: (theme) => `theme-${theme.topic}`, row, detail: themeDetail });
  browser.show(data.themes);
  $("#save-themes").onclick = () =>
    saveCsv("themes", data.themes.map(({ topic, label, posts, words }) => ({ topic, label, posts, words })));
  return browser;
}

if ($("#groups")) groupSection($("#groups"));
const browsers = [$("#words") && wordSection($("#words")), $("#themes") && themeSection($("#themes"))];
$("#copy-methods").onclick = (event) => copy($(".prose").textContent, event.target);

function follow() {
  const key = location.hash.slice(1);
  if (/^burst-\d+$/.test(key)) return openBurst(+key.slice(6));
  for (const browser of browsers.filter(Boolean)) {
    const item = browser.items.find((item) => browser.key(item) === key);
    if (item) browser.reveal(item);
  }
}
addEventListener("hashchange", follow);
// A link to the address already shown changes no hash, but should still lead there.
addEventListener("click", (event) => {
  if (!event.defaultPrevented && event.target.closest("a")?.href === location.href) follow();
});
follow();
