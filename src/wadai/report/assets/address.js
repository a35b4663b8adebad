// The address holds the whole view: `#story-12?from=2025-03-03` is a page, its key and its state.

import { asQuery } from "./data.js";

export function route() {
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const [, page, key] = path.match(/^([^-]*)-?(.*)/s);
  return { path, page, key: new URLSearchParams(`key=${key}`).get("key"), state: new URLSearchParams(query) };
}

export const state = (name) => route().state.get(name) ?? "";

export function link(page, key = null, values = {}) {
  const query = asQuery(values);
  return `#${page}${key === null ? "" : `-${encodeURIComponent(key)}`}${query && `?${query}`}`;
}

/** Return the present address with some of its state changed. */
export function changed(values) {
  const now = route();
  const kept = Object.fromEntries([...now.state.keys()].map((name) => [name, now.state.getAll(name)]));
  return link(now.path, null, { ...kept, ...values });
}

/** Change the state. Typing `replaces` the last step of the history, and all else adds one. */
export function change(values, replaces = false) {
  if (replaces) location.replace(changed(values));
  else location.hash = changed(values);
}

const watchers = [];
const firstRuns = [];

/** Run `update` now, and whenever the state changes for as long as this page is shown. */
export function watch(update) {
  watchers.push(update);
  firstRuns.push(update());
}

export const settled = () => Promise.all(firstRuns.splice(0));
export const forgetWatchers = () => watchers.splice(0);
export const tellWatchers = () => Promise.all(watchers.map((update) => update()));
