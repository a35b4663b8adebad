// The user's own categories: their shares with intervals, seeds, learnt words and stories.

import { link } from "./address.js";
import { chart } from "./chart.js";
import { about, data, groupBy, largest, rows, storyById } from "./data.js";
import { el, joined, note, section, table, written } from "./dom.js";
import { percent, phrase, say, sentence } from "./language.js";
import {
  bareCount,
  byColumn,
  chips,
  colourOf,
  counted,
  groupOf,
  heading,
  meter,
  storyLink,
  wordingCards,
} from "./parts.js";
import { saveButton } from "./saving.js";

const interval = (row, name, format = percent) => {
  const [low, high] = name === "share" ? [row.low, row.high] : [row[`${name}_low`], row[`${name}_high`]];
  return row[name] == null ? "" : [format(row[name]), " ", el("span.note", {}, `(${format(low)}–${format(high)})`)];
};
const categoryLink = ({ category }) => written("a", category, { href: link("category", category) });

function validationTable(validation) {
  const rate = (value) => value.toFixed(2);
  const line = (row) => [
    categoryLink(row),
    interval(row, "precision", rate),
    interval(row, "recall", rate),
    interval(row, "corrected"),
  ];
  const headings = [say("Category"), say("Precision"), say("Recall"), say("Corrected share")];
  return section(
    say("Against coded posts"),
    say("With 95% intervals."),
    table("ruled", headings, rows(validation).map(line)),
  );
}

export function categoriesPage() {
  const all = rows(data.categories);
  const top = largest(all.map(({ share }) => share)) || 1;
  const line = (row) => [
    categoryLink(row),
    meter(row.share / top),
    interval(row, "share"),
    bareCount(row.posts, { category: row.category }),
  ];
  const save = saveButton("categories", ["category", "posts", "share", "low", "high"], () => all);
  const code = data.live && el("a.tool", { href: link("coding") }, say("Code a sample"));
  return [
    heading(
      null,
      say("Categories"),
      el("p.scope", {}, say("Your codebook's categories, as shares of all posts, with 95% intervals.")),
      el("p.tools.actions", {}, code, save),
    ),
    table("ruled shares", [say("Category"), "", say("Share"), say("Posts")], all.map(line)),
    validationTable(data.validation) ||
      section(say("Against coded posts"), null, note(say("The categories were not checked against coded posts."))),
  ];
}

function shareChart(curves, category) {
  const layer = (curve, place) => ({
    name: curve.group ?? category,
    colour: colourOf(place),
    selection: { category, group: curve.group && groupOf(curve) },
    stored: { unit: data.bin, times: curve.time, values: curve.posts },
    estimate: curve,
  });
  return chart({ name: "category", title: category, look: "lines", layers: curves.map(layer).toReversed() });
}

export async function categoryPage(category) {
  const tables = await about("category", category);
  if (!tables) throw new Error(say("This page has no category {key}.", { key: category }));
  const [own, selection, curves] = [rows(tables.own)[0], { category }, rows(tables.curves)];
  const seed = (row) => [
    [written("code", row.seed), row.problem && el("p.note", { lang: "en" }, row.problem)],
    bareCount(row.posts, { query: row.seed }),
  ];
  const story = (row) => [
    storyLink(storyById(row.story)),
    bareCount(row.posts, { category, story: row.story }),
    percent(row.story_share),
  ];
  const stories = rows(tables.stories).filter((row) => storyById(row.story));
  const wording = groupBy(rows(tables.wording), groupOf);
  const column = ([name, groups]) => {
    const top = largest(groups.map(({ share }) => share)) || 1;
    const line = (row) => [
      written("span", row.group),
      meter(row.share / top),
      interval(row, "share"),
      bareCount(row.posts, { category, group: groupOf(row) }),
    ];
    const [lines, words] = [
      curves.filter((curve) => curve.column === name),
      wording.filter(([, [row]]) => row.column === name),
    ];
    return [
      name,
      [
        table("ruled shares", [written("b", name), "", say("Of the group's posts"), say("Posts")], groups.map(line)),
        lines.length > 0 && shareChart(lines, category),
        wordingCards(
          words.map(([, some]) => [some[0].group, some]),
          selection,
        ),
      ],
    ];
  };
  const size = joined([
    counted(own.posts, selection),
    phrase("{share} of all posts", { share: interval(own, "share") }),
  ]);
  const side = [
    section(say("Seeds"), null, table("", [say("Seed"), say("Posts")], rows(tables.seeds).map(seed))),
    section(
      say("Words that it learnt"),
      say("`wadai codebook` accepts or bars them."),
      chips(
        (tables.words?.word ?? []).slice(0, 30).map((word) => word.replaceAll('"', "")),
        selection,
      ),
    ),
  ];
  const main = [
    section(
      say("Its stories"),
      null,
      table("ruled", [say("Story"), say("Posts"), say("Of the story")], stories.map(story)),
    ),
    validationTable(tables.validation),
  ];
  return [
    heading(say("Category"), category, el("p.scope", {}, size)),
    el(
      "div.tall",
      {},
      shareChart(
        curves.filter((curve) => curve.column === null),
        category,
      ),
    ),
    el("div.columns", {}, el("div", {}, main), el("div", {}, side)),
    section(
      say("Who was talking"),
      sentence("small_groups"),
      byColumn(groupBy(rows(tables.groups), (row) => row.column).map(column)),
    ),
  ];
}
