// What several pages show: counts that lead to their posts, posts, words, and groups.

import { change, link, state, watch } from "./address.js";
import { chart, postsAddress } from "./chart.js";
import { shown } from "./clock.js";
import { data, groupBy, nameOf, rows, sum } from "./data.js";
import { el, joined, section, table, tag, written } from "./dom.js";
import { nPosts, percent, say, sentence, whole } from "./language.js";
import { copyButton } from "./saving.js";

const GROUP_COLOURS = ["one", "two", "three", "four", "five", "six"];
export const colourOf = (place) => GROUP_COLOURS[place % GROUP_COLOURS.length];

/** A count of posts, as a link to those very posts. */
export function counted(n, selection, text = nPosts(n)) {
  if (!n || !selection || data.private) return text;
  const anchor = el("a.count", { href: postsAddress(selection) }, text);
  anchor.dataset.posts = n;
  return anchor;
}

export const bareCount = (n, selection) => (n === null ? "" : counted(n, selection, whole(n)));
export const groupOf = ({ column, group }) => `${column}=${group}`;
export const storyLink = (story) => written("a", nameOf(story), { href: link("story", story.story) });
export const themeLink = (theme) => written("a", theme.label, { href: link("theme", theme.topic) });
export const account = (user, selection = {}) =>
  user && written("a.user", user, { href: postsAddress({ ...selection, user }) });

export function heading(kicker, title, ...rest) {
  document.title = `${title} · wadai`;
  const name = written(title.length > 70 ? "h1.long" : "h1", title, { tabIndex: -1 });
  return el("div.lede", {}, kicker && el("p.kicker", {}, kicker), name, rest);
}

export function postCard(post, ...more) {
  const source =
    /^https?:\/\//i.test(post.url ?? "") &&
    el("a", { href: post.url, target: "_blank", rel: "noreferrer" }, say("Original"));
  const responses = [
    post.reposts > 0 && say("{n} repost|{n} reposts", { n: post.reposts }),
    post.replies > 0 && say("{n} reply|{n} replies", { n: post.replies }),
    post.likes > 0 && say("{n} like|{n} likes", { n: post.likes }),
  ];
  const byline = joined([account(post.user), shown(post.time), ...responses, source, ...more]);
  return el("article.post", {}, el("p.note", {}, byline), post.quote ?? written("blockquote", post.text));
}

export function examples(tables, selection, total) {
  const posts = rows(tables.examples);
  const first = posts.find(({ role }) => role === "first");
  const others = posts.filter((post) => post.text !== first?.text);
  const all =
    !data.private && el("p", {}, counted(total, selection, say("Read all {posts}", { posts: nPosts(total) })));
  return [
    section(say("First post"), null, first && postCard(first)),
    section(
      others.length ? say("Typical posts") : say("Posts"),
      null,
      others.map((post) => postCard(post)),
      all,
    ),
  ];
}

const asTerm = (word) =>
  /^#[^\s"]+$/.test(word) || !/[\s_\p{P}\p{S}]/u.test(word) ? word : `"${word.replace(/[_"]/g, " ")}"`;

/** A word leads to the selected posts that have it, or in the report to the stories that do. */
function wordLink(word, selection) {
  const text = word.startsWith("#") ? word : word.replaceAll("_", " ");
  const query = [selection.query && `(${selection.query})`, asTerm(word)].filter(Boolean).join(" ");
  return written("a", text, {
    href: data.live ? postsAddress({ ...selection, query }) : link("stories", null, { words: text }),
  });
}

export const chips = (words, selection) =>
  words.length > 0 &&
  el(
    "p.words",
    {},
    words.map((word) => wordLink(word, selection)),
  );

export function meter(share, usual) {
  const mark = usual != null && el("u", { style: `left:${100 * usual}%` });
  return el("span.meter", { ariaHidden: "true" }, el("i", { style: `width:${100 * share}%` }), mark);
}

export function splitTable(column, groups, selection) {
  const line = (row) => [
    [
      written("span", row.group),
      row.led && tag(say("Led")),
      row.was_first && tag(say("First")),
      row.favoured && tag(say("Favours it")),
      row.inferred && tag(say("Inferred")),
    ],
    meter(row.share, row.usual_share),
    percent(row.share),
    row.usual_share == null ? "" : percent(row.usual_share),
    row.inferred ? "" : bareCount(row.posts, { ...selection, group: groupOf(row) }),
    row.accounts == null ? "" : whole(row.accounts),
  ];
  const headings = [written("span", column), "", say("Share"), say("Usually"), say("Posts"), say("Accounts")];
  return table("split", headings, groups.toSorted((a, b) => b.share - a.share).map(line));
}

function wordingCard([group, words], selection) {
  const own = { ...selection, group: groupOf(words[0]) };
  const line = (row) => [wordLink(row.word, own), percent(row.share), percent(row.other_share)];
  const quote = words[0].typical_text && written("blockquote", words[0].typical_text);
  return el(
    "div",
    {},
    table("wording", [written("span", group), say("Its posts"), say("Others'")], words.map(line)),
    quote,
  );
}

function curveChart(curves, selection, home, title) {
  const layer = (curve, place) => ({
    name: curve.group,
    colour: colourOf(place),
    selection: { ...selection, group: groupOf(curve) },
    stored: { unit: curve.bin, times: curve.time, values: curve.posts },
  });
  const bySize = curves.toSorted((a, b) => sum(b.posts) - sum(a.posts));
  return chart({ name: "groups", title, home, look: "lines", mostBars: 60, layers: bySize.map(layer).toReversed() });
}

export const wordingCards = (groups, selection) =>
  groups.length > 0 && [
    el("h3", {}, say("Words that set each group apart")),
    el(
      "div.cards",
      {},
      groups.slice(0, 6).map((entry) => wordingCard(entry, selection)),
    ),
  ];

/** Show the content of one column of the users table at a time. */
export function byColumn(columns) {
  const panels = columns.map(([, content]) => el("div", {}, content));
  const tabs = columns.map(([column]) =>
    written("button.tool", column, { type: "button", onclick: () => change({ column }) }),
  );
  watch(() => {
    const current = Math.max(
      0,
      columns.findIndex(([column]) => column === state("column")),
    );
    panels.forEach((panel, place) => {
      panel.hidden = place !== current;
      tabs[place].ariaPressed = String(place === current);
    });
  });
  return [tabs.length > 1 && el("p.tools.tabs", {}, tabs), panels];
}

/** The groups' shares, curves and words. */
export function whoSection(tables, selection, { home, title } = {}) {
  const content = ([column, groups]) => {
    const own = (part) => rows(part).filter((row) => row.column === column);
    const [curves, wording] = [own(tables.curves), groupBy(own(tables.wording), ({ group }) => group)];
    const lines = curves.length > 1 && curveChart(curves, selection, home, `${title} · ${column}`);
    return [column, [splitTable(column, groups, selection), lines, wordingCards(wording, selection)]];
  };
  const remark = [say("The mark on each bar is the group's usual share."), sentence("small_groups")].join(" ");
  return section(
    say("Who was talking"),
    remark,
    byColumn(groupBy(rows(tables.groups), ({ column }) => column).map(content)),
  );
}

const quoted = (value) =>
  /^[\w:+=./][\w:+=./-]*$/.test(value) ? value : `'${String(value).replaceAll("'", "'\\''")}'`;

export function commandFor(selection) {
  const option = ([name, value]) => {
    const flag = `--${name.replaceAll("_", "-")}`;
    return ["in_story", "fold"].includes(name) ? flag : `${flag} ${quoted(value)}`;
  };
  return [
    "wadai posts",
    quoted(data.live?.folder ?? "DIR"),
    ...Object.entries(selection).map(option),
    "-o posts.csv",
  ].join(" ");
}

export const command = (text) =>
  el(
    "p.command",
    {},
    el(
      "code",
      {},
      joined(
        text.split(" ").map((word) => el("span", {}, word)),
        " ",
      ),
    ),
    copyButton(say("Copy"), () => text),
  );
