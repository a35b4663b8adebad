// The page of one story, and of one burst.

import { change, changed, link, state, watch } from "./address.js";
import { askedSpan, chart, zoomState } from "./chart.js";
import { placeIn, shown, stamp } from "./clock.js";
import { correctionTools } from "./correcting.js";
import { about, data, nameOf, rows, storyById, themeById, titleOf, wordsOf } from "./data.js";
import { el, fill, joined, note, notice, section, table, tool, written } from "./dom.js";
import { duration, nAccounts, percent, phrase, rough, say, sentence, times, whole } from "./language.js";
import { addressOf, isBurst, selectionFor, tagsOf } from "./list.js";
import {
  account,
  bareCount,
  chips,
  command,
  counted,
  examples,
  heading,
  postCard,
  storyLink,
  themeLink,
  whoSection,
} from "./parts.js";
import { copyButton, saveButton } from "./saving.js";
import { onBins } from "./series.js";

const MOST_IN_ORDER = 12; // bursts and moments shown until the reader asks for all

function facts(row, selection) {
  const fact = (name, value, remark) =>
    value && el("div", {}, el("dt", {}, name), el("dd", {}, el("b", {}, value), remark && el("span.note", {}, remark)));
  return el(
    "dl.facts",
    {},
    fact(
      say("Posts"),
      bareCount(row.posts, selection),
      row.accounts && say("from {accounts}", { accounts: nAccounts(row.accounts) }),
    ),
    fact(
      say("Onset"),
      shown(row.onset),
      row.ongoing ? say("Still going") : say("until {end}", { end: shown(row.end) }),
    ),
    fact(
      say("Against the earlier level"),
      times(row.ratio),
      row.expected != null && say("{n} expected", { n: row.expected < 0.1 ? "<0.1" : rough(row.expected) }),
    ),
    fact(say("Half-life"), row.half_life_hours != null && duration(row.half_life_hours), say("from its peak")),
  );
}

function cautions(row) {
  const texts = [
    row.campaign && say("Half of its posts or more belong to a campaign: many accounts posting one text as their own."),
    row.loudest_share >= 0.3 &&
      say("A single account wrote {share} of its posts.", { share: percent(row.loudest_share) }),
    row.copied_share >= 0.5 && say("{share} of its posts are reposts or copies.", { share: percent(row.copied_share) }),
    row.kind !== "theme" && sentence("by_posts"),
  ];
  return texts.filter(Boolean).map((text) => el("p.caution", {}, text));
}

function queryLine(row) {
  if (!row.query) return null;
  const span = { query: row.query, since: stamp(row.onset), until: stamp(row.end + 1) };
  const found =
    row.query_posts != null &&
    phrase("A plain search finds {posts} in the same span.", { posts: counted(row.query_posts, span) });
  const explore = data.live && el("a", { href: link("search", null, { q: row.query }) }, say("Explore this query"));
  return el("p.query.note", {}, say("Query"), " ", written("code", row.query), " ", found, " ", explore);
}

function minutesOf(table) {
  let minute = 0;
  const advance = (gap) => {
    minute += gap;
    return 60 * minute;
  };
  return { unit: "1m", times: table.gap.map(advance), values: table.posts };
}

/** Widen a span by a share of its length, and by some minutes at least. */
function padded([first, last], share = 0.15) {
  const margin = Math.max(Math.round(share * (last - first)), 600);
  return [Math.max(first - margin, data.edges[0]), Math.min(last + margin, data.edges.at(-1))];
}

function ownChart(row, tables, selection, marks) {
  const series = onBins(tables.series, "posts");
  const start = row.start ?? data.edges[placeIn(data.edges, row.onset)];
  const part = (inside) => ({
    ...series,
    values: series.values.map((value, bin) =>
      (series.times[bin] >= start && series.times[bin] <= row.end) === inside ? value : 0,
    ),
  });
  const around = [series.times[0], data.edges[placeIn(data.edges, series.times.at(-1)) + 1]];
  const isFine = (data.live || tables.minutes) && row.kind !== "theme";
  const home = isFine ? padded([row.onset, row.end]) : around;
  // The report knows the query's matches only outside the span, and by its own count of words.
  const matches =
    data.live && row.query
      ? { name: say("Matches of its query"), selection: { query: row.query } }
      : { name: say("Its words, before and after"), stored: part(false) };
  const context =
    row.kind === "theme" ? { name: say("Its theme"), selection: { theme: row.topic }, stored: series } : matches;
  const own = {
    name: isBurst(row) ? say("In this burst") : say("In this story"),
    selection,
    stored: !data.live && (tables.minutes ? minutesOf(tables.minutes) : part(true)),
  };
  const views = isFine
    ? [
        [say("With the time before"), around],
        [say("First hours"), padded([row.onset, row.onset + 6 * 3600])],
      ]
    : [];
  const layers = [
    { ...context, colour: "ordinary" },
    { ...own, colour: "story" },
  ];
  const usual = row.ratio != null && tables.series;
  const mostBars = Math.max(40, row.posts / 2);
  return [
    home,
    chart({
      name: Object.entries(selection)[0].join("-"),
      title: nameOf(row),
      home,
      views,
      layers,
      usual,
      marks,
      mostBars,
    }),
  ];
}

/** A story's bursts and moments in order of time: those within the zoom, and at first the largest. */
function inOrder(row, tables, home) {
  const bursts = rows(tables.bursts).map((burst) => ({ ...burst, kind: "event" }));
  const isOwnBurst = (moment) => bursts.some(({ onset, posts }) => onset === moment.onset && posts === moment.posts);
  const steps = [...bursts, ...rows(tables.moments).filter((moment) => !isOwnBurst(moment))];
  const carriers = rows(tables.moment_carriers);
  const item = (step, place, all) => {
    const isEcho = place > 0 && titleOf(all[place - 1]) === titleOf(step);
    const selection = isBurst(step) ? { burst: step.rank } : { moment: step.moment };
    const zoom = el(
      "a",
      {
        href: changed(zoomState(padded([step.onset, step.end], 0.5))),
        onclick: () => document.querySelector("figure").scrollIntoView(),
      },
      say("Zoom"),
    );
    const names = carriers.filter(({ moment }) => moment === step.moment).map(({ user }) => account(user, selection));
    const kind = isBurst(step)
      ? el("a", { href: addressOf(step) }, say("Burst {rank}", { rank: String(step.rank) }))
      : say("Moment");
    const details = [
      kind,
      counted(step.posts, selection),
      step.accounts && nAccounts(step.accounts),
      names.length > 0 && phrase("carried by {names}", { names: joined(names, ", ") }),
      zoom,
    ];
    return el(
      isBurst(step) ? "li.burst" : "li",
      {},
      el("time", {}, shown(step.onset)),
      el("div", {}, written("p", isEcho ? step.label : titleOf(step)), note(joined(details))),
    );
  };
  const list = el("div");
  watch(() => {
    const [first, last] = askedSpan(home);
    const within = steps.filter((step) => step.end >= first && step.onset < last);
    const largestOf = (some) => some.toSorted((a, b) => b.posts - a.posts).slice(0, MOST_IN_ORDER / 2);
    const few = new Set([...largestOf(within.filter(isBurst)), ...largestOf(within.filter((step) => !isBurst(step)))]);
    const kept = state("all") || within.length <= MOST_IN_ORDER ? within : [...few];
    const columns = ["onset", "end", "burst", "moment", "posts", "accounts", "headline", "label"];
    const records = () => within.toSorted((a, b) => a.onset - b.onset).map((step) => ({ ...step, burst: step.rank }));
    const more =
      kept.length < within.length &&
      tool(say("These are the largest. Show all {n}", { n: within.length }), () => change({ all: 1 }));
    fill(
      list,
      el("ol.steps", {}, kept.toSorted((a, b) => a.onset - b.onset).map(item)),
      el("p.tools.actions", {}, more, within.length > 0 && saveButton(`story-${row.story}-steps`, columns, records)),
      !within.length && note(say("None in the span that the chart shows.")),
    );
  });
  const mark = (step) => ({
    time: step.onset,
    label: nameOf(step),
    title: titleOf(step),
    href: link("story", row.story, zoomState(padded([step.onset, step.end], 0.5))),
  });
  const marks = () => {
    const [first, last] = askedSpan(home);
    const isTelling = (step) => step.end - step.onset < (last - first) / 2;
    return steps
      .filter(isTelling)
      .toSorted((a, b) => b.posts - a.posts)
      .map(mark);
  };
  return { marks, part: steps.length > 0 && section(say("Bursts and moments"), null, list) };
}

function accountTables(tables, selection) {
  const posts = (row) => bareCount(row.posts, { ...selection, user: row.user });
  const carriers = rows(tables.carriers).map((row) => [
    account(row.user),
    whole(row.reposts),
    whole(row.replies),
    posts(row),
  ]);
  const posters = rows(tables.posters).map((row) => [account(row.user), posts(row)]);
  return [
    section(
      say("Who carried it"),
      say("The accounts that others reposted and answered most."),
      table("", [say("Account"), say("Reposts"), say("Replies"), say("Posts")], carriers),
    ),
    section(say("Who posted most"), null, table("", [say("Account"), say("Posts")], posters)),
  ];
}

function hashtagsOf(row) {
  const counts = wordsOf(row.hashtag_posts).map(Number);
  const tags = wordsOf(row.hashtags).map((name, place) => [`#${name}`, counts[place]]);
  return tags.toSorted((a, b) => b[1] - a[1]).map(([name]) => name);
}

function absent(kind, key) {
  const listed = rows(kind === "story" ? data.stories : data.bursts).find(
    (row) => String(kind === "story" ? row.story : row.rank) === key,
  );
  if (listed) return { own: Object.fromEntries(Object.entries(listed).map(([name, value]) => [name, [value]])) };
  const [n, noun] = kind === "story" ? [data.stories.rank.length, "stories"] : [data.bursts.rank.length, "bursts"];
  const blanks = { what: kind === "story" ? say("story") : say("burst"), key };
  const mayExist = /^[1-9]\d*$/.test(key) && (data.hides || (!data.live && n < data.counts[noun]));
  throw new Error(
    mayExist
      ? say("This page has no {what} {key}. It is hidden, or ranks too low to be listed, or does not exist.", blanks)
      : say("There is no {what} {key} in this result.", blanks),
  );
}

export async function storyPage(kind, key) {
  const tables = (await about(kind, key)) ?? absent(kind, key);
  const row = { ...rows(tables.own)[0], ...(kind === "story" && { story: Number(key) }) };
  const selection = selectionFor(row);
  const order = inOrder(row, tables, padded([row.onset, row.end]));
  const [home, figure] = tables.series ? ownChart(row, tables, selection, order.marks) : [];
  const [theme, parent] = [
    themeById(row.kind === "theme" ? row.topic : row.theme),
    isBurst(row) && storyById(row.story),
  ];
  const kicker = joined([
    isBurst(row)
      ? say("Burst {rank}", { rank: String(row.rank) })
      : say("Story {id}, rank {rank}", { id: key, rank: row.rank }),
    isBurst(row) && say("topic {topic}", { topic: String(row.topic) }),
    parent && phrase("in the story {story}", { story: storyLink(parent) }),
    theme && phrase("theme: {theme}", { theme: themeLink(theme) }),
  ]);
  const others = [row.name && row.headline, titleOf(row) !== row.label && row.label].filter(Boolean);
  const actions = el(
    "p.tools.actions",
    {},
    data.live && correctionTools(row),
    copyButton(say("Copy link"), () => location.href),
  );
  const topPosts = section(
    say("Posts that travelled furthest"),
    null,
    rows(tables.top_posts).map((post) => postCard(post)),
  );
  const side = [
    section(say("Words that rose"), null, chips(wordsOf(row.words), selection)),
    section(say("Hashtags"), null, chips(hashtagsOf(row), selection)),
  ];
  return [
    heading(
      kicker,
      titleOf(row),
      others.map((text) => written("p.scope", text)),
      el("p", {}, tagsOf({ ...row, ongoing: false })),
      actions,
    ),
    facts(row, selection),
    queryLine(row),
    cautions(row),
    figure
      ? el("div.tall", {}, figure)
      : [
          notice(say("The report has room for the charts and posts of the top ranks only. The explorer has them all:")),
          command("wadai open DIR"),
        ],
    el(
      "div.columns.even",
      {},
      el("div", {}, order.part, !data.private && side),
      el(
        "div",
        {},
        data.private && side,
        examples(tables, selection, row.posts),
        topPosts,
        accountTables(tables, selection),
      ),
    ),
    whoSection(tables, selection, { home, title: nameOf(row) }),
  ];
}
