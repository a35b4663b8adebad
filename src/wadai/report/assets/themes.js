// The themes, and the page of one theme with its stories.

import { link } from "./address.js";
import { chart } from "./chart.js";
import { about, data, rows, wordsOf } from "./data.js";
import { el, joined, note, section, written } from "./dom.js";
import { sparkline } from "./drawing.js";
import { phrase, say, sentence } from "./language.js";
import { listRow, markOf } from "./list.js";
import { bareCount, chips, counted, examples, heading, whoSection } from "./parts.js";
import { saveButton } from "./saving.js";

export function themesPage() {
  const themes = rows(data.themes);
  const row = (theme) => {
    const inStories =
      theme.story_posts > 0 &&
      phrase("and {posts} in its stories", {
        posts: bareCount(theme.story_posts, { theme_stories: theme.topic }),
      });
    const text = [
      written("a.title", theme.label, { href: link("theme", theme.topic) }),
      written("p.label", wordsOf(theme.words).join(", ").replaceAll("_", " ")),
      note(counted(theme.posts, { theme: theme.topic }), " ", inStories),
    ];
    return el(
      "li.row",
      {},
      el("span.number", {}, String(theme.topic)),
      el("div", {}, text),
      sparkline(theme.spark, "theme"),
    );
  };
  const cut =
    themes.length < data.counts.themes && say("These are the top {n}; topics.csv has the rest.", { n: themes.length });
  const save = saveButton("themes", ["topic", "label", "words", "posts", "story_posts"], () => themes);
  return [
    heading(
      null,
      say("Themes"),
      el("p.scope", {}, say("The standing subjects of the collection, largest first.")),
      note(...joined([cut, sentence("themes")], " ")),
      el("p.tools.actions", {}, save),
    ),
    el("ol.list.two", {}, themes.map(row)),
  ];
}

export async function themePage(key) {
  const tables = await about("theme", key);
  if (!tables) throw new Error(say("This page has no theme {key}.", { key }));
  const [theme, topic] = [rows(tables.own)[0], Number(key)];
  const stories = rows(data.stories).filter((story) => story.theme === topic);
  const rises = rows(data.bursts).filter((burst) => burst.topic === topic);
  const stored = (column) => ({ unit: data.bin, times: tables.series?.time ?? [], values: tables.series?.[column] });
  const layers = [
    { name: say("Its own posts"), colour: "theme", selection: { theme: topic }, stored: stored("posts") },
    {
      name: say("In its stories' bursts"),
      colour: "story",
      selection: { theme_stories: topic },
      stored: stored("story_posts"),
    },
  ];
  const marks = () => stories.map(markOf);
  const ranked = (title, some) =>
    section(
      title,
      some.length > 10 && say("The top {n} of {all}.", { n: 10, all: some.length }),
      some.length > 0 && el("ol.list", {}, some.slice(0, 10).map(listRow)),
    );
  const side = [
    section(say("Words"), null, chips(wordsOf(theme.words), { theme: topic })),
    examples(tables, { theme: topic }, theme.posts),
  ];
  return [
    heading(
      say("Theme {topic}", { topic: key }),
      theme.label,
      el("p.scope", {}, counted(theme.posts, { theme: topic })),
    ),
    el("div.tall", {}, chart({ name: `theme-${key}`, title: theme.label, layers, marks, look: "stacked" })),
    el(
      "div.columns",
      {},
      el("div", {}, ranked(say("Its stories"), stories), ranked(say("Its own rises"), rises)),
      el("div", {}, side),
    ),
    whoSection(tables, { theme: topic }),
  ];
}
