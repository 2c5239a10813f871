// The list of hits. Words appear at once; pictures follow, for the cards that are in view.

import { byId } from "./dom.js";
import { Card } from "./hit.js";

const list = byId("hits");
const near = new Set();
let cards = new Map();
let drawing = null;

const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) near[isIntersecting ? "add" : "delete"](target);
  drawPictures();
}, { rootMargin: "300px" });

/** One picture at a time, so that a search never waits for one of the browser's connections. */
async function drawPictures() {
  if (drawing) return;
  const mine = (drawing = new AbortController());
  const next = () => [...cards.values()].find((card) => card.stale && near.has(card.node));
  for (let card; !mine.signal.aborted && (card = next()); ) {
    card.stale = false;
    card.failed = true; // so that the next results ask again
    await card.draw(mine.signal).then(() => (card.failed = false), () => {});
  }
  if (drawing === mine) drawing = null;
}

export function showHits(hits, listed) {
  drawing?.abort();
  drawing = null;
  const before = cards;
  cards = new Map(hits.map(({ id }) => [id, before.get(id) ?? new Card(drawPictures)]));
  for (const [id, card] of before) {
    if (cards.has(id)) continue;
    watcher.unobserve(card.node);
    near.delete(card.node);
    card.close();
  }
  hits.forEach((hit, rank) => {
    const card = cards.get(hit.id);
    card.show(hit, listed);
    if (list.children[rank] !== card.node) list.insertBefore(card.node, list.children[rank] ?? null);
    watcher.observe(card.node);
  });
  drawPictures();
}
