// Coding the codebook's sample with the keyboard. Nothing here shows wadai's own answer.

import { change, link, state, tellWatchers, watch } from "./address.js";
import { announce, send } from "./correcting.js";
import { ask, data } from "./data.js";
import { el, explain, latest, note, tag, tool, written } from "./dom.js";
import { say } from "./language.js";
import { heading } from "./parts.js";

const KEYS = "1234567890qwertyuiopasdfghjklzxcvbnm";

function codingForm(post) {
  const box = (name, place) =>
    el(
      "label.box",
      {},
      el("input", { type: "checkbox", value: name, checked: post.marks?.includes(name) }),
      KEYS[place] && el("kbd", {}, KEYS[place]),
      written("span", name),
    );
  const boxes = data.categories.category.map(box);
  const back = () => post.place > 1 && change({ post: post.place - 1 }, true);
  const validate = tool(say("Judge the categories by these codes"), () =>
    send("validate", {}, () => location.assign(link("categories"))),
  );
  const form = el(
    "form.coding",
    { tabIndex: -1 },
    note(say("Post {place} of {size}; {coded} coded.", post), post.marks && tag(say("Coded"))),
    written("blockquote", post.text),
    el("p.codes", {}, boxes),
    el(
      "p.tools",
      {},
      tool(`← ${say("Previous")}`, back),
      el("button.tool.main", {}, `${say("Save and go on")} ↵`),
      post.coded > 0 && validate,
    ),
    note(say("Your codes are saved in {file}. Judging by them replaces any earlier validation.", post)),
  );
  form.onsubmit = async (event) => {
    event.preventDefault();
    if (form.inert) return;
    form.inert = true; // a second Enter would code the next post unread
    try {
      await ask(
        "code",
        {},
        { key: post.key, categories: [...form.querySelectorAll(":checked")].map(({ value }) => value) },
      );
      if (post.place < post.size) change({ post: post.place + 1 }, true);
      else await tellWatchers();
    } catch (error) {
      form.inert = false;
      announce(explain(error));
    }
  };
  form.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
    if (event.key === "ArrowLeft") back();
    else if (event.key === "Enter" && event.target === form) form.requestSubmit();
    else if (event.key.length === 1) boxes[KEYS.indexOf(event.key)]?.firstChild.click();
  };
  return form;
}

export function codingPage() {
  const place = el("div");
  const refresh = latest(place, async () => {
    const { post } = await ask("coding", { place: Number.parseInt(state("post"), 10) });
    return post
      ? codingForm(post)
      : el(
          "p",
          {},
          tool(say("Draw a sample of {n} posts", { n: 400 }), () => send("sample", {}, () => null)),
        );
  });
  watch(async () => {
    await refresh();
    // After the frame, which gives the focus to a new page's title.
    setTimeout(() => place.querySelector("form")?.focus({ preventScroll: true }));
  });
  const how = say("Press the key of each category that the post is in, if any, and then Enter.");
  return [heading(null, say("Code a sample"), el("p.scope", {}, how)), place];
}
