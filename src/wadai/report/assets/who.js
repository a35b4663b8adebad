// Who was talking: what each group led and favours, and the campaigns.

import { change, link, state, watch } from "./address.js";
import { chart } from "./chart.js";
import { shown, spanOf } from "./clock.js";
import { about, data, groupBy, nameOf, rows, storyById } from "./data.js";
import { el, fill, joined, note, notice, pageNumber, pager, section, table, tool, written } from "./dom.js";
import { duration, nAccounts, percent, phrase, say, sentence, whole } from "./language.js";
import { account, bareCount, counted, groupOf, heading, storyLink, themeLink } from "./parts.js";
import { saveButton } from "./saving.js";

const GROUPS_AT_FIRST = 8;

function groupTable([column, groups]) {
  const shares = (row) =>
    el(
      "span.note",
      {},
      say("{share}, usually {usual}", { share: percent(row.share), usual: percent(row.usual_share) }),
    );
  const some = (title, items) =>
    items.length > 0 &&
    el(
      "ul",
      { ariaLabel: title },
      items.slice(0, 5).map((item) => el("li", {}, item)),
    );
  const line = ({ group, led, favoured }) => [
    written("span", group),
    led.length > 0
      ? el("a", { href: link("stories", null, { who: groupOf({ column, group }) }) }, whole(led.length))
      : "0",
    some(
      say("Led most one-sidedly"),
      led.map((row) => [storyLink(row.subject), " ", shares(row)]),
    ),
    some(
      say("Favours"),
      favoured.map((row) => [themeLink(row.subject), " ", shares(row)]),
    ),
  ];
  const place = el("div");
  watch(() => {
    const kept = state("all") === column ? groups : groups.slice(0, GROUPS_AT_FIRST);
    const more =
      kept.length < groups.length && tool(say("Show all {n}", { n: groups.length }), () => change({ all: column }));
    fill(
      place,
      table(
        "overview",
        [written("span", column), say("Stories led"), say("Led most one-sidedly"), say("Favours")],
        kept.map(line),
      ),
      more,
    );
  });
  return place;
}

export function whoPage() {
  const byKey = (items, key) => new Map(rows(items).map((row) => [row[key], row]));
  const [stories, themes] = [byKey(data.stories, "story"), byKey(data.themes, "topic")];
  const findings = [
    ...rows(data.story_leaders).map((row) => ({ ...row, role: "led", subject: stories.get(row.story) })),
    ...rows(data.favourites).map((row) => ({ ...row, role: "favours", subject: themes.get(row.topic) })),
  ].filter(({ subject }) => subject);
  const groups = groupBy(findings, groupOf).map(([, own]) => ({
    ...own[0],
    led: own.filter(({ role }) => role === "led"),
    favoured: own.filter(({ role }) => role === "favours"),
  }));
  const coverage = rows(data.coverage);
  const placeOf = ([column]) => coverage.findIndex((row) => row.column === column) >>> 0;
  const columns = groupBy(
    groups.toSorted((a, b) => b.led.length - a.led.length),
    ({ column }) => column,
  ).toSorted((a, b) => placeOf(a) - placeOf(b));
  const covered = (row) => [
    written("span", row.column),
    whole(row.groups),
    whole(row.accounts),
    percent(row.account_share),
    percent(row.post_share),
    el("span.text", { lang: "en" }, row.skipped),
  ];
  const records = () => findings.map((row) => ({ ...row, label: nameOf(row.subject) }));
  const save = saveButton(
    "groups",
    ["column", "group", "role", "story", "topic", "label", "share", "usual_share"],
    records,
  );
  const meaning = say(
    "A group led a story when it took a far larger part than it usually does, and more than chance explains; it need not have written most of it. It favours the themes in which its share is furthest above its usual share.",
  );
  return [
    heading(
      null,
      say("Who was talking"),
      note(meaning, " ", sentence("small_groups")),
      el("p.tools.actions", {}, save),
    ),
    columns.length ? columns.map(groupTable) : notice(say("No group led a story or favours a theme.")),
    section(
      say("Coverage"),
      say("Every split leaves out the accounts that have no value in its column."),
      table(
        "ruled",
        [
          say("Column"),
          say("Groups"),
          say("Accounts"),
          say("Of all accounts"),
          say("Of all posts"),
          say("Skipped because"),
        ],
        coverage.map(covered),
      ),
    ),
  ];
}

const noIntent = () =>
  say(
    "These accounts posted one text, or nearly, as their own. That can be a form letter, talking points, an app or spam; wadai cannot tell why.",
  );

function campaignRow(row) {
  const story = storyById(row.story);
  const title = row.text ?? say("Campaign {key}", { key: String(row.campaign) });
  const size = counted(row.posts, row.campaign && { campaign: row.campaign });
  const facts = [
    shown(row.onset),
    size,
    nAccounts(row.accounts),
    story && phrase("in the story {story}", { story: storyLink(story) }),
  ];
  const text = row.campaign
    ? written("a.title", title, { href: link("campaign", row.campaign) })
    : written("p.title", title);
  return el(
    "li.row.plain",
    {},
    el("span.number", {}, row.campaign && String(row.campaign)),
    el("div", {}, text, note(joined(facts))),
  );
}

export function campaignsPage() {
  const [campaigns, links] = [rows(data.campaigns), rows(data.shared_links)];
  const [list, top] = [el("div"), heading(null, say("Campaigns"), el("p.scope", {}, noIntent()))];
  watch(() => {
    const page = pageNumber(campaigns.length, 20);
    fill(
      list,
      el("ol.list", {}, campaigns.slice(20 * page - 20, 20 * page).map(campaignRow)),
      pager(campaigns.length, 20, top),
    );
  });
  return [
    top,
    campaigns.length < data.counts.campaigns &&
      note(say("The top {n} of {all}.", { n: campaigns.length, all: data.counts.campaigns })),
    list,
    section(
      say("Headlines shared with a link"),
      say("A share button writes the same text for everyone, so these are kept apart."),
      links.length > 0 && el("ol.list", {}, links.slice(0, 10).map(campaignRow)),
    ),
  ];
}

export async function campaignPage(key) {
  const tables = await about("campaign", key);
  if (!tables) throw new Error(say("This page has no campaign {key}.", { key }));
  const [row, selection] = [rows(tables.own)[0], { campaign: key }];
  const story = storyById(row.story);
  const facts = [
    counted(row.posts, selection),
    nAccounts(row.accounts),
    say("{n} variant|{n} variants", { n: row.variants }),
    spanOf(row.onset, row.end, "minute"),
    say("the middle half within {time}", { time: duration(row.half_minutes / 60) }),
  ];
  const line = (member) => [
    account(member.user),
    shown(member.first_time),
    bareCount(member.posts, { ...selection, user: member.user }),
  ];
  const accounts = rows(tables.accounts);
  const layers = [{ name: say("In this campaign"), colour: "story", selection }];
  const title = say("Campaign {key}", { key });
  return [
    heading(
      story && phrase("in the story {story}", { story: storyLink(story) }),
      title,
      row.text && written("blockquote.scope", row.text),
      el("p", {}, joined(facts)),
      note(noIntent()),
    ),
    data.live &&
      chart({ name: `campaign-${key}`, title, layers, home: [row.onset - 600, row.end + 600], mostBars: 80 }),
    section(
      say("Accounts"),
      accounts.length < row.accounts && say("campaign_accounts.csv has them all."),
      table("ruled", [say("Account"), say("First post"), say("Posts")], accounts.map(line)),
    ),
  ];
}
