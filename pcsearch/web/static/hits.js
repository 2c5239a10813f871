// The list of hits. Words appear at once; pictures follow, for the cards that are in view.

import { byId } from "./dom.js";
import { Card } from "./hit.js";
import { Painter } from "./painter.js";

const list = byId("hits");
const painter = new Painter();
let cards = new Map();

/** Hits with the same music share a card, led by the one whose id is their `group`. */
export function showHits(found, listed) {
  const groups = new Map();
  for (const hit of found) {
    const id = hit.group || hit.id;
    groups.set(id, hit.id === id ? [hit, ...(groups.get(id) ?? [])] : [...(groups.get(id) ?? []), hit]);
  }
  const hits = [...groups.values()].map(([lead]) => lead);
  const before = cards;
  cards = new Map(hits.map(({ id }) => [id, before.get(id) ?? new Card(() => painter.draw())]));
  for (const [id, card] of before) if (!cards.has(id)) card.close();
  [...groups.values()].forEach(([hit, ...copies], rank) => {
    const card = cards.get(hit.id);
    card.show(hit, listed, copies);
    if (list.children[rank] !== card.node) list.insertBefore(card.node, list.children[rank] ?? null);
  });
  painter.show([...cards.values()]);
}
