// The first page: the timeline and the ranked stories. The bursts have the same page.

import { link, route, state, watch } from "./address.js";
import { chart } from "./chart.js";
import { DAY, lengthOf, spanOf, unstamp } from "./clock.js";
import { data, nameOf, rows, titleOf } from "./data.js";
import { control, el, fill, joined, latest, note, notice, pageNumber, pager, tag, written } from "./dom.js";
import { sparkline } from "./drawing.js";
import { finder } from "./finding.js";
import { say, sentence, times } from "./language.js";
import { counted, groupOf, heading } from "./parts.js";
import { saveButton } from "./saving.js";

const ROWS_A_PAGE = 30;
const SORTS = {
  "": (a, b) => a.rank - b.rank,
  newest: (a, b) => b.onset - a.onset,
  oldest: (a, b) => a.onset - b.onset,
  posts: (a, b) => b.posts - a.posts,
};
const KINDS = {
  "": () => true,
  once: (row) => !row.recurs,
  recurring: (row) => row.recurs,
  ongoing: (row) => row.ongoing,
  campaign: (row) => row.campaign,
  new: (row) => row.new,
  theme: (row) => row.kind === "theme",
};

export const isBurst = (row) => Boolean(row.kind);
export const addressOf = (row) => (isBurst(row) ? link("burst", row.rank) : link("story", row.story));
export const selectionFor = (row) => (isBurst(row) ? { burst: row.rank } : { story: row.story });
export const arrivals = new Set(); // the stories that came while this page was open

/** A story's or a burst's flag on a chart. */
export const markOf = (row) => ({
  time: row.peak,
  number: row.rank,
  label: nameOf(row),
  title: titleOf(row),
  href: addressOf(row),
});

export function tagsOf(row) {
  const recurs = { daily: say("Recurs daily"), weekly: say("Recurs weekly"), yearly: say("Recurs yearly") }[row.recurs];
  const texts = [
    row.ongoing && say("Still going"),
    recurs,
    row.campaign && say("Campaign"),
    row.kind === "theme" && say("Rise of a theme"),
  ];
  return [
    !isBurst(row) && arrivals.has(row.story) && el("span.tag.fresh", {}, say("New")),
    texts.filter(Boolean).map(tag),
  ];
}

export function listRow(row) {
  const title = titleOf(row);
  const subtitle = row.name ? (row.headline ?? row.label) : row.label;
  const facts = [
    spanOf(row.onset, row.end, lengthOf(data.bin) < DAY ? "minute" : "day"),
    counted(row.posts, selectionFor(row)),
    row.ratio != null && el("span.unbroken", {}, say("{ratio} usual", { ratio: times(row.ratio) })),
  ];
  const text = [
    written("a.title", title, { href: addressOf(row) }),
    subtitle !== title && written("p.label", subtitle),
    el("p.note", {}, joined(facts), tagsOf(row)),
  ];
  return el("li.row", {}, el("span.number", {}, String(row.rank)), el("div", {}, text), sparkline(row.spark, "story"));
}

async function matching(all, leaders) {
  const [from, to] = [unstamp(state("from"), false) ?? -Infinity, unstamp(state("to"), true) ?? Infinity];
  if (from >= to) throw new Error(say("“From” is after “To”; change one of the dates."));
  const keyOf = (row) => (leaders.at(0)?.rank ? row.rank : row.story);
  const led = new Set(leaders.filter((row) => groupOf(row) === state("who")).map(keyOf));
  const [hasWords, isOfKind] = [await finder(state("words")), KINDS[state("kind")] ?? KINDS[""]];
  const fits = (row) => row.end >= from && row.onset < to && isOfKind(row) && (!state("who") || led.has(keyOf(row)));
  return all.filter((row) => fits(row) && hasWords(row));
}

function filters(noun, leaders) {
  const groups = [...new Set(leaders.map(groupOf))].toSorted();
  const kinds = [
    ["", say("Any")],
    ["once", say("One-off")],
    ["recurring", say("Recurring")],
    ["ongoing", say("Still going")],
    ["campaign", say("Campaign")],
    noun === "bursts" ? ["theme", say("Rise of a theme")] : ["new", say("From the last update")],
  ];
  const orders = [
    ["", say("By rank")],
    ["newest", say("Newest first")],
    ["oldest", say("Oldest first")],
    ["posts", say("Most posts")],
  ];
  const more = el(
    "div.more",
    {},
    control(say("From"), "from", { type: "date" }),
    control(say("To"), "to", { type: "date" }),
    control(say("Kind"), "kind", {}, kinds),
    groups.length > 0 &&
      control(say("Led by"), "who", {}, [
        ["", say("Anyone")],
        ...groups.map((group) => [group, group.replace("=", ": ")]),
      ]),
    control(say("Order"), "order", {}, orders),
    el("a.tool", { href: link(route().path) }, say("Clear")),
  );
  const fold = el(
    "button.tool.fold",
    { type: "button", ariaExpanded: String([...route().state.keys()].some((name) => name !== "words")) },
    say("Filters"),
  );
  fold.onclick = () => {
    fold.ariaExpanded = String(fold.ariaExpanded !== "true");
  };
  const search = control(say("Search"), "words", {
    type: "search",
    placeholder: say("A word or #hashtag"),
    autocomplete: "off",
  });
  return el("form.filters", { role: "search", onsubmit: (event) => event.preventDefault() }, search, fold, more);
}

function timeline(marks) {
  const stored = (values) => ({ unit: data.bin, times: data.edges.slice(0, -1), values });
  const layers = [
    { name: say("All posts"), colour: "ordinary", selection: {}, stored: stored(data.totals.posts) },
    data.counts.stories > 0 && {
      name: say("In a story"),
      colour: "story",
      selection: { in_story: 1 },
      stored: stored(data.totals.inside),
    },
  ];
  return chart({ name: "timeline", title: sentence("title"), marks, layers: layers.filter(Boolean) });
}

function nothingFound() {
  if (data.hides) return notice(say("All that was found is hidden. It is still in the CSV files."));
  return notice(
    say(
      "Nothing rose far enough above its usual level. That is the right answer for a steady stream. It is also what few posts or a short span give.",
    ),
  );
}

export function listPage(noun) {
  const all = rows(data[noun]);
  const leaders = rows(noun === "stories" ? data.story_leaders : data.burst_leaders);
  const [list, status] = [el("div"), el("span.note", { role: "status" })];
  const top = el(
    "div.heading",
    { tabIndex: -1 },
    el("h2", {}, noun === "stories" ? say("Stories") : say("Bursts")),
    status,
  );
  let found = all;
  const refresh = latest(list, async () => {
    fill(status);
    found = [];
    found = await matching(all, leaders);
    const page = pageNumber(found.length, ROWS_A_PAGE);
    const sorted = found.toSorted(SORTS[state("order")] ?? SORTS[""]);
    const cut =
      all.length < data.counts[noun] &&
      say("This page lists the top and the newest {n}; {file} has all {all}.", {
        n: all.length,
        file: `${noun}.csv`,
        all: data.counts[noun],
      });
    fill(
      status,
      joined([found.length < all.length && say("{n} of {all} match.", { n: found.length, all: all.length }), cut], " "),
    );
    if (!all.length) return nothingFound();
    const elsewhere =
      data.live &&
      state("words") &&
      el("a", { href: link("search", null, { q: state("words") }) }, say("Search the posts themselves"));
    if (!found.length) return notice(say("Nothing matches these filters."), " ", elsewhere);
    return [
      el("ol.list", {}, sorted.slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE).map(listRow)),
      pager(found.length, ROWS_A_PAGE, top),
    ];
  });
  const marks = async () => (await matching(all, leaders).catch(() => [])).map(markOf);
  watch(refresh);

  const leadersOf = (row) => leaders.filter((led) => (isBurst(row) ? led.rank === row.rank : led.story === row.story));
  const columns = [
    "rank",
    "story",
    "name",
    "headline",
    "label",
    "onset",
    "peak",
    "end",
    "posts",
    "accounts",
    "ratio",
    "words",
    "led_by",
  ];
  const records = () =>
    found
      .toSorted(SORTS[state("order")] ?? SORTS[""])
      .map((row) => ({ ...row, led_by: leadersOf(row).map(groupOf).join("; ") }));
  top.append(saveButton(noun, columns, records));
  const notes =
    data.notes.length > 0 &&
    el("a", { href: link("methods") }, say("{n} note on this run|{n} notes on this run", { n: data.notes.length }));
  return [
    heading(
      null,
      sentence("title"),
      el("p.scope", {}, sentence("scope")),
      note(...joined([sentence("left_out"), sentence("withheld"), notes], " ")),
    ),
    sentence("by_posts") && el("p.caution", {}, sentence("by_posts")),
    el("div.tall", {}, timeline(marks)),
    top,
    all.length > 0 && filters(noun, leaders),
    list,
  ];
}
