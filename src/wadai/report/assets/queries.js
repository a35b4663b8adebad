// Queries: those that the run tracked, and in the explorer any, alone or side by side.

import { change, link, route, state, watch } from "./address.js";
import { askedSpan, chart, wholeSpan, zoomState } from "./chart.js";
import { spanUpTo, stamp } from "./clock.js";
import { inContext } from "./context.js";
import { about, ask, data, groupBy, rows, storyById } from "./data.js";
import { el, explain, joined, latest, note, notice, section, table, written } from "./dom.js";
import { nAccounts, nPosts, say, times } from "./language.js";
import { bareCount, chips, colourOf, counted, heading, splitTable, storyLink } from "./parts.js";
import { onBins } from "./series.js";

const MOST_QUERIES = 6;

function risesOf(bursts, selection) {
  const line = (burst) => [
    spanUpTo(burst.start, burst.end + 1),
    bareCount(burst.posts, selection && { ...selection, since: stamp(burst.start), until: stamp(burst.end + 1) }),
    times(burst.ratio),
  ];
  const largestFirst = rows(bursts).toSorted((a, b) => b.posts - a.posts);
  const cut = largestFirst.length > 15 && say("The top {n} of {all}.", { n: 15, all: largestFirst.length });
  return section(
    say("Bursts"),
    cut,
    table("ruled", [say("When"), say("Posts"), say("× usual")], largestFirst.slice(0, 15).map(line)) ||
      note(say("It never rose far above its usual level.")),
  );
}

const peakMarks = (bursts, address) => () =>
  rows(bursts)
    .toSorted((a, b) => b.posts - a.posts)
    .slice(0, 6)
    .map((burst) => ({
      time: burst.peak,
      label: spanUpTo(burst.start, burst.end + 1),
      href: address(zoomState([2 * burst.start - burst.end, 2 * burst.end - burst.start])),
    }));

export async function trackedPage(key) {
  const all = rows(data.tracked);
  const row = key ? all.find(({ word }) => word === key) : all[0];
  const tables = row && (await about("tracked", row.word));
  if (!tables) throw new Error(say("This page has no tracked query {key}.", { key }));
  const selection = row.query && { query: row.query };
  const layers = [{ name: row.word, colour: colourOf(0), selection, stored: onBins(tables.series, "posts") }];
  const tabs = all.map(({ word }) =>
    written("a.tool", word, { href: link("tracked", word), ariaCurrent: word === row.word ? "page" : null }),
  );
  const marks = peakMarks(tables.bursts, (zoom) => link("tracked", row.word, zoom));
  return [
    heading(
      say("Tracked query"),
      row.word,
      el("p.scope", {}, counted(row.posts, selection)),
      all.length > 1 && el("p.tools.actions", {}, tabs),
    ),
    el("div.tall", {}, chart({ name: "tracked", title: row.word, layers, usual: tables.series, marks })),
    risesOf(tables.bursts, selection),
  ];
}

function queryForm(queries) {
  const field = (value, place) =>
    el("input", {
      type: "search",
      name: "q",
      value,
      ariaLabel: say("Query {n}", { n: place + 1 }),
      placeholder: place ? say("Another query, to compare") : say("A word, a phrase or a query"),
    });
  const fields = [...queries, ""].slice(0, MOST_QUERIES).map(field);
  const onsubmit = (event) => {
    event.preventDefault();
    change({ q: fields.map(({ value }) => value.trim()) });
  };
  return el("form.queries", { role: "search", onsubmit }, fields, el("button.tool.main", {}, say("Search")));
}

/** What a query finds in the span that the chart shows. */
function findings(query, place, alone) {
  const panel = el("div");
  const refresh = latest(panel, async () => {
    const [since, until] = state("from") || state("to") ? askedSpan(wholeSpan()).map(stamp) : [];
    const selection = { query, since, until };
    const [summary, sample] = await Promise.all([
      ask("summary", selection),
      ask("matches", { ...selection, size: alone ? 12 : 5 }),
    ]);
    const stories = rows(summary.stories).flatMap((row) =>
      storyById(row.story)
        ? [[storyLink(storyById(row.story)), bareCount(row.posts, { ...selection, story: row.story })]]
        : [],
    );
    const splits = groupBy(rows(summary.groups), ({ column }) => column).map(([column, groups]) =>
      splitTable(column, groups, selection),
    );
    const all =
      summary.posts > 0 &&
      el(
        "p",
        {},
        counted(summary.posts, { ...selection, context: 1 }, say("Read all {posts}", { posts: nPosts(summary.posts) })),
      );
    const title = el(
      "h2.finding",
      {},
      el("i.swatch", { style: `background: var(--${colourOf(place)})` }),
      written("span", query),
    );
    const size = el(
      "p",
      {},
      joined([
        counted(summary.posts, selection),
        summary.accounts > 0 && nAccounts(summary.accounts),
        since && spanUpTo(...askedSpan(wholeSpan())),
      ]),
    );
    if (!summary.posts) return [title, size];
    return [
      title,
      size,
      section(
        say("In context"),
        say("An even sample of the matches."),
        inContext(rows(sample.posts), sample.terms),
        all,
      ),
      el(
        alone ? "div.columns" : "div",
        {},
        el(
          "div",
          {},
          section(say("Words used with it"), null, chips(summary.words, selection)),
          section(say("Who was talking"), null, splits),
        ),
        el(
          "div",
          {},
          risesOf(summary.bursts, { query }),
          section(say("Stories"), null, table("ruled", [say("Story"), say("Posts")], stories)),
        ),
      ),
    ];
  });
  watch(refresh);
  return panel;
}

export async function searchPage() {
  const queries = route().state.getAll("q").slice(0, MOST_QUERIES);
  const syntax = note(
    say('Words side by side must all be there. Also: "a phrase", OR, (brackets), -without, word*, #tag, from:name.'),
  );
  const top = [heading(null, say("Search the posts")), queryForm(queries), syntax];
  if (!queries.length) return top;
  try {
    const levels = await Promise.all(queries.map((query) => ask("series", { query })));
    const alone = queries.length === 1;
    const layers = queries.map((query, place) => ({
      name: query,
      colour: colourOf(place),
      selection: { query },
      stored: onBins(levels[place].series, "posts"),
    }));
    const look = alone ? { usual: levels[0].series } : { look: "lines" };
    return [
      top,
      el("div.tall", {}, chart({ name: "search", title: queries.join(" / "), layers: layers.toReversed(), ...look })),
      el(
        alone ? "div" : "div.cards.wide",
        {},
        queries.map((query, place) => findings(query, place, alone)),
      ),
    ];
  } catch (error) {
    return [top, notice(explain(error))];
  }
}
