// Downloads and the clipboard.

import { stamp } from "./clock.js";
import { data } from "./data.js";
import { el, fill, svg, tool } from "./dom.js";
import { say } from "./language.js";

function download(name, blob) {
  el("a", { download: name, href: URL.createObjectURL(blob) }).click();
}

/** Save a table as CSV. Text that a spreadsheet would run as a formula gets a leading quote. */
export function saveCsv(name, header, lines) {
  const cell = (value) =>
    typeof value === "string"
      ? `"${value.replace(/^(\s*[=+\-@＝＋－＠]|[\t\r])/, "'$1").replaceAll('"', '""')}"`
      : (value ?? "");
  const text = [header, ...lines].map((line) => `${line.map(cell).join(",")}\r\n`).join("");
  download(`${name}.csv`, new Blob([`\ufeff${text}`], { type: "text/csv" }));
}

export function saveButton(name, header, records) {
  const value = (record, column) =>
    ["onset", "peak", "end"].includes(column) ? stamp(record[column]) : record[column];
  return tool(say("Save as CSV"), () =>
    saveCsv(
      name,
      header,
      records().map((record) => header.map((column) => value(record, column))),
    ),
  );
}

/** Save a chart with its title, legend and source, since it will travel without the page. */
export async function saveImage(picture, name, title, layers, format) {
  const copy = picture.cloneNode(true);
  const copied = copy.querySelectorAll("*");
  picture.querySelectorAll("*").forEach((node, place) => {
    const style = getComputedStyle(node);
    for (const key of ["fill", "stroke", "stroke-width", "stroke-dasharray", "font-size", "font-weight", "opacity"]) {
      copied[place].style.setProperty(key, style.getPropertyValue(key));
    }
  });
  const page = getComputedStyle(document.body);
  const [width, height] = [picture.clientWidth + 24, picture.clientHeight + 96];
  const line = (y, size, ...parts) => svg("text", { x: 12, y, "font-size": size, fill: page.color }, parts);
  const key = (layer) => [
    svg("tspan", { fill: page.getPropertyValue(`--${layer.colour}`) }, "■ "),
    `${layer.name}\u2003`,
  ];
  const sheet = svg(
    "svg",
    { width, height, "font-family": page.fontFamily },
    svg("rect", { width, height, fill: page.backgroundColor }),
    line(26, 16, title),
    line(44, 11, say("Times in {zone}. Made with wadai {version}.", data)),
    svg("g", { transform: "translate(12 60)" }, [...copy.children]),
    line(height - 14, 12, layers.map(key)),
  );
  const drawn = new Blob([new XMLSerializer().serializeToString(sheet)], { type: "image/svg+xml" });
  if (format === "svg") return download(`${name}.svg`, drawn);
  const image = el("img", { src: URL.createObjectURL(drawn) });
  await image.decode();
  const canvas = el("canvas", { width: 3 * width, height: 3 * height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${name}.png`, blob));
}

export function copyButton(label, text) {
  const button = tool(label, async () => {
    try {
      await navigator.clipboard.writeText(text());
      button.textContent = say("Copied");
      setTimeout(() => fill(button, label), 1500);
    } catch {
      prompt(say("The browser keeps the clipboard closed. Copy this:"), text());
    }
  });
  return button;
}
