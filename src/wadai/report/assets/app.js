// The frame around every page, and the step from an address to its page.

import { forgetWatchers, link, route, settled, tellWatchers } from "./address.js";
import { categoriesPage, categoryPage } from "./categories.js";
import { codingPage } from "./coding.js";
import { announce, correctionsPage } from "./correcting.js";
import { ask, data, options, reload, rows } from "./data.js";
import { el, explain, fill, joined, notice, withCode } from "./dom.js";
import { language, say } from "./language.js";
import { arrivals, listPage } from "./list.js";
import { methodsPage } from "./methods.js";
import { heading, storyLink } from "./parts.js";
import { postsPage } from "./posts.js";
import { searchPage, trackedPage } from "./queries.js";
import { storyPage } from "./story.js";
import { themePage, themesPage } from "./themes.js";
import { campaignPage, campaignsPage, whoPage } from "./who.js";

const POLL = 2000; // milliseconds between the explorer's looks for a newer result

const firstPage = () => listPage(data.counts.stories || !data.counts.bursts ? "stories" : "bursts");
const PAGES = new Map(
  Object.entries({
    "": firstPage,
    stories: firstPage,
    bursts: () => listPage("bursts"),
    story: (key) => storyPage("story", key),
    burst: (key) => storyPage("burst", key),
    themes: themesPage,
    theme: themePage,
    categories: categoriesPage,
    category: categoryPage,
    who: whoPage,
    campaigns: campaignsPage,
    campaign: campaignPage,
    tracked: trackedPage,
    posts: postsPage,
    methods: methodsPage,
    ...(data.live && { search: searchPage, corrections: correctionsPage, coding: codingPage }),
  }),
);
const [navigation, main] = [el("nav", { ariaLabel: say("Sections") }), el("main")];

function drawNavigation() {
  const { page } = route();
  const entries = [
    data.counts.stories > 0 && [say("Stories"), "stories", "story", ""],
    [say("Bursts"), "bursts", "burst"],
    [say("Themes"), "themes", "theme"],
    data.categories.category.length > 0 && [say("Categories"), "categories", "category", "coding"],
    (rows(data.coverage).length > 0 || data.story_leaders.story.length > 0) && [say("Who"), "who"],
    (data.counts.campaigns > 0 || data.shared_links) && [say("Campaigns"), "campaigns", "campaign"],
    data.tracked.word.length > 0 && [say("Tracked"), "tracked"],
    data.live && [say("Search"), "search", "posts"],
    data.live && [say("Corrections"), "corrections"],
    [say("Methods"), "methods"],
  ];
  const entry = ([text, ...pages]) =>
    el("a", { href: link(pages[0]), ariaCurrent: pages.includes(page) ? "page" : null }, text);
  fill(navigation, entries.filter(Boolean).map(entry));
}

/** The language and the colours are in the address too, before the `#`. */
function optionButton(text, name, value, properties) {
  const onclick = () => {
    options.set(name, value);
    location.search = options;
  };
  return el("button", { type: "button", onclick, ...properties }, text);
}

function drawFrame() {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)").matches;
  const isDark = options.has("scheme") ? options.get("scheme") === "dark" : prefersDark;
  document.documentElement.lang = language;
  if (options.has("scheme")) document.documentElement.style.colorScheme = isDark ? "dark" : "light";
  const switches = [
    language === "ja"
      ? optionButton("English", "language", "en", { lang: "en" })
      : optionButton("日本語", "language", "ja", { lang: "ja" }),
    optionButton(isDark ? say("Light") : say("Dark"), "scheme", isDark ? "light" : "dark"),
  ];
  const kind = data.live
    ? say("Explorer")
    : data.private
      ? say("Report without post texts or account names")
      : say("Report");
  const holds = data.live
    ? say("The explorer runs on this computer and sends nothing anywhere.")
    : say("This file works offline and sends nothing anywhere.");
  const warning =
    !data.live &&
    !data.private &&
    say("It holds post texts and account names; `wadai report DIR --private` writes a copy without them.");
  document.body.append(
    el(
      "header",
      {},
      el("a.brand", { href: link("stories") }, "wadai", el("span", {}, kind)),
      navigation,
      el("p.switches", {}, switches),
    ),
    main,
    el("footer.note", {}, withCode(joined([say("Made with wadai {version}.", data), holds, warning], " "))),
  );
}

// A page is built anew when this changes. Other state is for its own parts to follow.
const identity = () => JSON.stringify([route().path, route().state.getAll("q")]);
let [built, building] = [null, 0];

async function build(keepsPlace) {
  const [own, { page, key }, isFirst] = [++building, route(), built === null];
  const place = keepsPlace ? scrollY : (history.state?.scroll ?? 0);
  built = identity();
  forgetWatchers();
  drawNavigation();
  main.ariaBusy = "true";
  let content;
  try {
    if (!PAGES.has(page)) throw new Error(say("There is no such page."));
    content = await PAGES.get(page)(key);
  } catch (error) {
    content = [
      heading(null, say("Not found")),
      notice(explain(error), " ", el("a", { href: link("stories") }, say("Back to the first page"))),
    ];
  }
  if (own !== building) return;
  // The old height stays until lists have come, so that the reader's place can be restored.
  main.style.minHeight = `${place + innerHeight}px`;
  fill(main, content);
  scrollTo(0, place);
  if (!isFirst && !keepsPlace) main.querySelector("h1").focus({ preventScroll: true });
  await settled();
  if (own !== building) return;
  main.style.minHeight = "";
  main.ariaBusy = "false";
}

function follow() {
  if (identity() === built) tellWatchers();
  else build(false);
}

let trouble = null; // the last failure, which is told once

/** Take in a result that an update or `wadai watch` has replaced, unless the reader is at work. */
async function poll() {
  const isWorking = () =>
    main.inert ||
    document.querySelector("dialog, .coding, :checked[name=out]") ||
    document.activeElement.matches("input, select");
  try {
    if (!document.hidden && (await ask("version")).version !== data.live.version && !isWorking()) {
      const known = new Set(data.stories.story);
      await reload();
      const fresh = rows(data.stories).filter(({ story }) => !known.has(story));
      for (const { story } of fresh) arrivals.add(story);
      if (fresh.length)
        announce(
          say("{n} new story:|{n} new stories:", { n: fresh.length }),
          " ",
          joined(fresh.slice(0, 3).map(storyLink)),
        );
      await build(true);
    }
    trouble = null;
  } catch (error) {
    if (explain(error) !== trouble) announce(explain(error));
    trouble = explain(error);
  }
  setTimeout(poll, POLL);
}

let scrolling;
history.scrollRestoration = "manual";
const keepPlace = () => identity() === built && history.replaceState({ scroll: scrollY }, "");
addEventListener("scroll", () => {
  clearTimeout(scrolling);
  scrolling = setTimeout(keepPlace, 150);
});
addEventListener("click", keepPlace, { capture: true });
addEventListener("hashchange", follow);
addEventListener("replaced", () => build(true));
drawFrame();
build(false);
if (data.live) setTimeout(poll, POLL);
