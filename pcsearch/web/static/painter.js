// Draws pictures for whatever is in view, one at a time, so that a search never waits for one of
// the browser's connections. An item has a `node`, says if it is `stale`, and can `draw(signal)`.

export class Painter {
  #items = [];
  #near = new Set();
  #drawing = null;
  #watcher = new IntersectionObserver((changes) => {
    for (const { target, isIntersecting } of changes) this.#near[isIntersecting ? "add" : "delete"](target);
    this.draw();
  }, { rootMargin: "300px" });

  /** These items take the place of those before. A picture that failed is tried again. */
  show(items) {
    this.#drawing?.abort();
    this.#drawing = null;
    const kept = new Set(items);
    for (const { node } of this.#items.filter((item) => !kept.has(item))) {
      this.#watcher.unobserve(node);
      this.#near.delete(node);
    }
    this.#items = items;
    for (const item of items) {
      item.stale ||= item.unfinished;
      this.#watcher.observe(item.node);
    }
    this.draw();
  }

  async draw() {
    if (this.#drawing) return;
    const mine = (this.#drawing = new AbortController());
    const next = () => this.#items.find((item) => item.stale && this.#near.has(item.node));
    for (let item; !mine.signal.aborted && (item = next()); ) {
      Object.assign(item, { stale: false, unfinished: true });
      await item.draw(mine.signal).then(() => (item.unfinished = false), () => {});
    }
    if (this.#drawing === mine) this.#drawing = null;
  }
}
