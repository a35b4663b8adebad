// A list with the detail of one row: beside it on a wide screen, under that row on a narrow one.

const here = (hash) => `${location.href.split("#")[0]}#${hash}`;

class Browser {
  /** `key(item)` is the item's address; `row(item)` and `detail(item)` give their contents. */
  constructor(section, { key, row, detail, onChoose }) {
    Object.assign(this, { key, row, detail, onChoose, items: [], chosen: null });
    this.root = $(".browser", section);
    this.list = el("ol", { onkeydown: (event) => this.step(event) });
    this.more = tool("Show more", () => {
      const next = this.list.children.length;
      this.extend(next + 1);
      this.link(next).focus();
    });
    this.scroller = el("div.list", {}, this.list, this.more);
    this.panel = el("article.detail", { tabIndex: -1 });
    this.root.append(this.scroller, this.panel);
    narrow.addEventListener("change", () => this.show(this.items));
  }

  link(place) {
    return this.list.children[place]?.firstChild;
  }

  show(items) {
    this.items = items;
    this.list.replaceChildren();
    this.scroller.scrollTop = 0;
    this.extend(1);
    const kept = items.includes(this.chosen);
    this.choose(kept ? this.chosen : narrow.matches ? null : (items[0] ?? null));
  }

  /** Draw whole pages of rows until there are at least `wanted`. */
  extend(wanted) {
    const page = narrow.matches ? 10 : 40;
    for (const item of this.items.slice(this.list.children.length, Math.ceil(wanted / page) * page)) {
      const [number, text, picture] = this.row(item);
      const onclick = (event) => {
        if (event.metaKey || event.ctrlKey) return;
        event.preventDefault();
        this.pick(narrow.matches && item === this.chosen ? null : item);
        if (!event.detail && !narrow.matches) this.panel.focus({ preventScroll: true }); // by Enter
      };
      const link = el("a.row", { href: `#${this.key(item)}`, tabIndex: -1, onclick });
      link.append(el("span.number", {}, number), el("span", {}, text), picture ?? "");
      this.list.append(el("li", {}, link));
    }
    this.more.hidden = this.list.children.length === this.items.length;
  }

  choose(item) {
    const place = this.items.indexOf(item);
    if (item !== this.chosen) {
      for (const plot of this.panel.querySelectorAll(".js-plotly-plot")) Plotly.purge(plot);
      this.panel.replaceChildren(...(item ? el("div", {}, this.detail(item)).childNodes : []));
    }
    this.chosen = item;
    this.extend(place + 1);
    for (const link of this.list.querySelectorAll("[aria-current], .row[tabindex='0']")) {
      Object.assign(link, { ariaCurrent: null, tabIndex: -1 });
    }
    // One stop for Tab; the arrow keys move within the list.
    Object.assign(this.link(Math.max(place, 0)) ?? {}, { ariaCurrent: item && "true", tabIndex: 0 });
    this.panel.hidden = !item;
    const home = narrow.matches && item ? this.list.children[place] : this.root;
    if (this.panel.parentNode !== home) home.append(this.panel);
    this.onChoose?.(item);
  }

  /** Choose at the reader's wish: the address follows, and the detail comes into view. */
  pick(item) {
    this.choose(item);
    if (!item) return;
    history.replaceState(null, "", here(this.key(item)));
    const top = narrow.matches ? this.panel.parentNode : this.root;
    if (top.getBoundingClientRect().top < 0) top.scrollIntoView();
  }

  /** Go to an item from elsewhere. */
  reveal(item) {
    this.pick(item);
    const row = this.link(this.items.indexOf(item));
    this.scroller.scrollTop = row.offsetTop - 140;
    (narrow.matches ? row : this.root.parentNode).scrollIntoView();
    this.panel.focus({ preventScroll: true });
  }

  step(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!move || !event.target.matches(".row")) return;
    event.preventDefault();
    const place = [...this.list.children].indexOf(event.target.parentNode) + move;
    if (!this.items[place]) return;
    this.pick(this.items[place]);
    this.link(place).focus();
  }
}
