// The result: held in the page by the report, and asked of the server by the explorer.

export const data = JSON.parse(document.getElementById("data").textContent);
export const options = new URLSearchParams(location.search);

/** Turn a table stored by column into rows. */
export function rows(columns) {
  const names = Object.keys(columns ?? {});
  const row = (_, place) => Object.fromEntries(names.map((name) => [name, columns[name][place]]));
  return names.length ? columns[names[0]].map(row) : [];
}

/** Write values as an address's query. An array repeats its name, and an empty value is left out. */
export function asQuery(values) {
  const pairs = Object.entries(values).flatMap(([name, some]) => [some].flat().map((value) => [name, value]));
  return new URLSearchParams(pairs.filter(([, value]) => value || value === 0)).toString();
}

export const apiAddress = (path, values) => `/api/${path}?${asQuery({ ...values, token: options.get("token") })}`;

export async function ask(path, values = {}, body = null) {
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  const answer = await (await fetch(apiAddress(path, values), sent ?? {})).json();
  if (answer.error) throw new Error(answer.error);
  return answer;
}

export async function reload() {
  Object.assign(data, await ask("overview"), { story_words: null });
}

/** Return the tables about one thing, or null if the page lacks them. */
export async function about(kind, key) {
  if (data.live) return (await ask("details", { kind, key })).details;
  return Object.hasOwn(data.details[kind], key) ? data.details[kind][key] : null;
}

export const storyById = (id) => rows(data.stories).find(({ story }) => story === id);
export const themeById = (id) => rows(data.themes).find(({ topic }) => topic === id);
export const nameOf = (row) => row.name ?? row.label;
export const titleOf = (row) => row.name ?? row.headline ?? row.label;
export const wordsOf = (text) => (text ?? "").split(" ").filter(Boolean);
export const largest = (values) => values.reduce((most, value) => Math.max(most, value), 0);
export const sum = (values) => values.reduce((total, value) => total + value, 0);

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}
