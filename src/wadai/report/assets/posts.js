// The posts behind any figure. The report cannot hold them, so it gives the command that does.

import { change, changed, link, state, watch } from "./address.js";
import { shown, unstamp } from "./clock.js";
import { inContext, marked } from "./context.js";
import { correct } from "./correcting.js";
import { apiAddress, ask, data, nameOf, rows, storyById } from "./data.js";
import { control, el, fill, joined, latest, note, notice, pager, written } from "./dom.js";
import { nAccounts, nPosts, say, sentence } from "./language.js";
import { command, commandFor, counted, heading, postCard, storyLink } from "./parts.js";

const POSTS_A_PAGE = 25;

/** Say what each condition of a selection means. */
const CONDITIONS = {
  story: (id) => {
    const story = storyById(Number(id));
    return el(
      "a",
      { href: link("story", id) },
      say("Story {id}", { id }),
      story && [": ", written("span", nameOf(story))],
    );
  },
  burst: (rank) => el("a", { href: link("burst", rank) }, say("Burst {rank}", { rank })),
  moment: (id) => say("Moment {id}", { id }),
  theme: (topic) => el("a", { href: link("theme", topic) }, say("Theme {topic}", { topic })),
  theme_stories: (topic) => el("a", { href: link("theme", topic) }, say("The stories of theme {topic}", { topic })),
  campaign: (key) => el("a", { href: link("campaign", key) }, say("Campaign {key}", { key })),
  category: (name) => written("a", name, { href: link("category", name) }),
  in_story: () => say("In a story"),
  group: (group) => written("span", group.replace("=", ": ")),
  user: (user) => written("b", user),
  query: (query) => written("code", query),
  since: (time) => say("from {time}", { time: unstamp(time, false) === null ? time : shown(unstamp(time, false)) }),
  until: (time) => say("before {time}", { time: unstamp(time, true) === null ? time : shown(unstamp(time, true)) }),
  copies: () => say("Copies of one text"),
};

const askedSelection = () =>
  Object.fromEntries(
    Object.keys(CONDITIONS)
      .filter(state)
      .map((name) => [name, state(name)]),
  );

function conditionList() {
  const item = ([name, value]) => {
    const drop = el(
      "a.drop",
      { href: changed({ [name]: null, page: null }), ariaLabel: say("Drop this condition") },
      "×",
    );
    return el("li", {}, CONDITIONS[name](value), data.live && drop);
  };
  const list = el("ul.conditions");
  watch(() => fill(list, Object.entries(askedSelection()).map(item)));
  return list;
}

function commandPage() {
  const place = el("div");
  watch(() => fill(place, command(commandFor(askedSelection()))));
  if (data.private) return [heading(null, say("Posts")), notice(sentence("withheld"))];
  return [
    heading(null, say("Posts"), conditionList()),
    el(
      "p",
      {},
      say(
        "This file holds only a few posts. With the result's folder in place of DIR, this command writes all of these:",
      ),
    ),
    place,
    el("p", {}, say("Or read and search them in the explorer:")),
    command("wadai open DIR"),
  ];
}

function postItem(post, terms, selection) {
  const story = !selection.story && storyById(post.story);
  const copies =
    post.copies > 1 &&
    counted(post.copies, { ...selection, copies: post.wording }, say("{n} copies", { n: post.copies }));
  const tick =
    post.story !== null &&
    !copies &&
    el(
      "label.box",
      {},
      el("input", { type: "checkbox", name: "out", value: JSON.stringify([post.row, post.id]) }),
      say("Not this story"),
    );
  return postCard({ ...post, quote: marked(post.text, terms) }, copies, story && storyLink(story), tick);
}

export function postsPage() {
  if (!data.live) return commandPage();
  const [list, title] = [el("div"), heading(null, say("Posts"), conditionList())];
  const [status, save, foot] = [
    el("span.note", { role: "status" }),
    el("a.tool", { download: "posts.csv" }, say("Save as CSV")),
    el("div"),
  ];
  const top = el("div.heading", { tabIndex: -1 }, status, save);
  const ticked = () => [...list.querySelectorAll("[name=out]:checked")].map(({ value }) => JSON.parse(value));
  const takeOut = el("button.tool.main.floating", {
    type: "button",
    hidden: true,
    onclick: () => correct({ action: "remove", posts: ticked() }),
  });
  list.onchange = () => {
    takeOut.hidden = !ticked().length;
    fill(takeOut, say("Take {n} post out of its story|Take {n} posts out of their stories", { n: ticked().length }));
  };
  watch(
    latest(list, async () => {
      const selection = askedSelection();
      const view = Object.fromEntries(["order", "fold"].filter(state).map((name) => [name, state(name)]));
      const address = location.hash;
      takeOut.hidden = true;
      for (const stale of [status, foot]) fill(stale);
      const found = await ask("posts", {
        ...selection,
        ...view,
        page: Math.max(1, Number.parseInt(state("page"), 10) || 1),
        size: POSTS_A_PAGE,
      });
      if (address !== location.hash) return null;
      fill(title.querySelector("h1"), nPosts(found.total));
      fill(
        status,
        joined([
          found.accounts > 0 && nAccounts(found.accounts),
          view.fold && say("{n} different text|{n} different texts", { n: found.listed }),
        ]),
      );
      save.href = apiAddress("posts.csv", { ...selection, ...view });
      fill(foot, note(say("The same from the command line:")), command(commandFor({ ...selection, ...view })));
      const posts = rows(found.posts);
      const items =
        state("context") && found.terms.length
          ? inContext(posts, found.terms)
          : el(
              "div.posts",
              {},
              posts.map((post) => postItem(post, found.terms, selection)),
            );
      return [
        posts.length ? items : notice(say("No post meets all these conditions.")),
        pager(found.listed, POSTS_A_PAGE, top),
      ];
    }),
  );
  const query = el("input", { type: "search", name: "query", placeholder: say("A word, a phrase or a query") });
  watch(() => {
    query.value = state("query");
  });
  const onsubmit = (event) => {
    event.preventDefault();
    change({ query: query.value.trim(), page: null });
  };
  const orders = [
    ["", say("Oldest first")],
    ["newest", say("Newest first")],
    ["reach", say("Furthest reach")],
    ["typical", say("Most typical")],
  ];
  const controls = [
    el("label.wide", {}, el("span", {}, say("Search within")), query),
    el("button.tool", {}, say("Search")),
    control(say("Order"), "order", {}, orders),
    control(say("Fold copies"), "fold", { type: "checkbox" }),
    control(say("Line up matches"), "context", { type: "checkbox" }),
  ];
  return [title, el("form.filters", { onsubmit }, controls), top, list, takeOut, foot];
}
