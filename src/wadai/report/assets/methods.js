// The methods paragraph, and the notes on the run.

import { data } from "./data.js";
import { el, section, written } from "./dom.js";
import { nPosts, say, sentence } from "./language.js";
import { heading } from "./parts.js";
import { copyButton } from "./saving.js";

export function methodsPage() {
  const list = (items) => items.length > 0 && el("ul.notes", {}, items);
  const side = [
    section(say("Notes on this run"), null, list(data.notes.map((text) => el("li", { lang: "en" }, text)))),
    section(
      say("Read from"),
      null,
      list(data.inputs.map(([name, n]) => el("li", {}, written("span", name), ": ", nPosts(n)))),
    ),
  ];
  const copy = copyButton(say("Copy paragraph"), () => sentence("methods"));
  return [
    heading(
      null,
      say("Methods"),
      el("p.scope", {}, say("What this run did, in a paragraph for a paper or a footnote.")),
      el("p.tools.actions", {}, copy),
    ),
    el("div.columns", {}, el("p.prose", {}, sentence("methods")), el("div", {}, side)),
  ];
}
