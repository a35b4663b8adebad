// The explorer's corrections: the dialogs that make them, their list, and undo.

import { link } from "./address.js";
import { spanOf } from "./clock.js";
import { ask, data, nameOf, reload, rows, storyById, titleOf } from "./data.js";
import { el, explain, fill, joined, latest, note, section, tool, withCode, written } from "./dom.js";
import { finder } from "./finding.js";
import { nPosts, phrase, say } from "./language.js";
import { heading } from "./parts.js";

/** Show a message at the foot of the window until the next one, or until it is closed. */
export function announce(...content) {
  document.querySelector(".toast")?.remove();
  const toast = el(
    "p.toast",
    { role: "status" },
    withCode(content),
    tool("×", () => toast.remove(), say("Close")),
  );
  document.body.append(toast);
}

/** Have the server change the result, and then show the page anew. */
export async function send(path, body, done) {
  announce(say("Making the tables and the report again…"));
  document.body.classList.add("working");
  const main = document.querySelector("main");
  main.inert = true;
  try {
    const answer = await ask(path, {}, body);
    await reload();
    document.querySelector(".toast")?.remove();
    done(answer);
  } catch (error) {
    announce(explain(error));
  }
  document.body.classList.remove("working");
  main.inert = false;
  dispatchEvent(new Event("replaced"));
}

const undo = (place) => send("undo", { place }, () => announce(say("The correction is undone.")));

/** Make a correction, and then go to `next`, where its effect can be seen. */
export function correct(correction, next = location.hash) {
  return send("correct", correction, ({ place }) => {
    announce(
      say("Corrected."),
      " ",
      tool(say("Undo"), () => undo(place)),
    );
    if (next !== location.hash) location.hash = next;
  });
}

function dialog(title, ...content) {
  const box = el("dialog", { ariaLabel: title, onclose: () => box.remove() });
  document.body.append(
    fill(
      box,
      el(
        "div.heading",
        {},
        el("h2", {}, title),
        tool(say("Cancel"), () => box.close()),
      ),
      content,
    ),
  );
  box.showModal();
  box.querySelector("input").focus();
  return box;
}

function askName(row) {
  const field = el("input", {
    name: "name",
    value: row.name ?? "",
    placeholder: row.label,
    maxLength: 200,
    ariaLabel: say("Name"),
  });
  const onsubmit = (event) => {
    event.preventDefault();
    box.close();
    correct({ action: "rename", story: row.story, name: field.value });
  };
  const box = dialog(
    say("Rename"),
    el("form.queries", { onsubmit }, field, el("button.tool.main", {}, say("Save"))),
    note(say("An empty name brings back its own headline.")),
  );
}

/** Ask for another story. Those nearest in time come first, until words or an id are typed. */
function askStory(title, row, choose) {
  const field = el("input", { type: "search", placeholder: say("A word, or a story's id"), ariaLabel: say("Search") });
  const list = el("div.choices");
  const others = rows(data.stories).filter(({ story }) => story !== row.story);
  const distance = (other) => Math.abs(other.peak - row.peak) / Math.sqrt(other.posts);
  const choice = (other) => {
    const onclick = () => {
      box.close();
      choose(other.story);
    };
    return el(
      "button",
      { type: "button", onclick },
      written("b", nameOf(other)),
      el(
        "span.note",
        {},
        joined([say("Story {id}", { id: String(other.story) }), spanOf(other.onset, other.end), nPosts(other.posts)]),
      ),
    );
  };
  field.oninput = latest(list, async () => {
    const typed = field.value.trim();
    const hasWords = await finder(typed);
    const found = [
      ...others.filter(({ story }) => String(story) === typed),
      ...others.filter(hasWords).toSorted((a, b) => distance(a) - distance(b)),
    ];
    return found.length ? found.slice(0, 20).map(choice) : note(say("Nothing matches these filters."));
  });
  const box = dialog(title, field, list);
  field.oninput();
}

export function correctionTools(row) {
  const moveTo = (title, correction) =>
    tool(`${title}…`, () => askStory(title, row, (into) => correct({ ...correction, into }, link("story", into))));
  if (row.kind) return row.story !== null && moveTo(say("Move to another story"), { action: "move", topic: row.topic });
  return [
    tool(`${say("Rename")}…`, () => askName(row)),
    moveTo(say("Merge into another story"), { action: "merge", story: row.story }),
    tool(say("Hide"), () => correct({ action: "hide", story: row.story }, link("stories"))),
  ];
}

export async function correctionsPage() {
  const { corrections, hidden } = await ask("corrections");
  const named = (id) =>
    storyById(id)
      ? written("a", storyById(id).label, { href: link("story", id) })
      : say("story {id}", { id: String(id) });
  const describe = ({ action, name, stories: [one, other], posts }) => {
    const blanks = { one: named(one), other: named(other), name: written("b", name), posts: nPosts(posts) };
    return {
      rename: name ? phrase("Named {one} {name}", blanks) : phrase("Took back the name of {one}", blanks),
      hide: phrase("Hid {one}", blanks),
      show: phrase("Showed {one} again", blanks),
      merge: phrase("Merged {one} into {other}", blanks),
      move: phrase("Moved a burst of {one} to {other}", blanks),
      remove: phrase("Took {posts} out of {one}", blanks),
    }[action];
  };
  const made = corrections.map((correction, place) =>
    el(
      "li",
      {},
      el("span", {}, describe(correction)),
      tool(say("Undo"), () => undo(place)),
    ),
  );
  const unseen = rows(hidden).map((row) =>
    el(
      "li",
      {},
      written("span", titleOf(row)),
      tool(say("Show again"), () => correct({ action: "show", story: row.story })),
    ),
  );
  return [
    heading(
      null,
      say("Corrections"),
      el(
        "p.scope",
        {},
        say(
          "They follow their posts through updates, reach the tables and the report, and are counted in the methods paragraph.",
        ),
      ),
    ),
    made.length
      ? el("ol.corrections", {}, made.toReversed())
      : el(
          "p.empty",
          {},
          say(
            "None yet. Rename, merge or hide a story on its page, move a burst on its own, and take posts out where they are listed.",
          ),
        ),
    section(say("Hidden stories"), null, unseen.length > 0 && el("ul.corrections", {}, unseen)),
  ];
}
