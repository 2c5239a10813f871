// The query, engraved as it grows. Music from a file or a piece is shown as a piano roll.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { engraving, pianoRoll } from "./pictures.js";

const stave = byId("stave");
let wanted = null;
let busy = false;

function show({ svg, notes, name }, removable) {
  byId("source").hidden = !name;
  byId("source-name").textContent = name ?? "";
  byId("detach").hidden = !removable;
  if (svg) {
    const { node } = engraving(svg);
    stave.replaceChildren(node);
    // The staff stays where it is, however high or low the notes go.
    const middle = node.querySelectorAll(".staff > path")[2].getBoundingClientRect().y;
    const offset = stave.getBoundingClientRect().y + stave.clientHeight / 2 - middle;
    node.style.translate = `0 ${offset}px`;
    stave.scrollLeft = node.clientWidth - stave.clientWidth;
  } else {
    const start = notes.onset[0];
    const end = Math.min(start + 16, notes.onset.at(-1) + notes.duration.at(-1));
    const index = [...notes.pitch.keys()];
    stave.replaceChildren(pianoRoll({ ...notes, index }, start, end, { matched: new Set(index) }).node);
  }
}

/** One request at a time, always for the newest text. A faulty query leaves the stave as it is. */
export async function showQuery(text, file) {
  wanted = file ? null : text;
  if (file) show(file, true);
  if (busy) return;
  busy = true;
  for (let asked = null; wanted !== null && asked !== wanted; ) {
    asked = wanted;
    const preview = await api.preview(asked).catch(() => null);
    if (preview && wanted !== null) show({ ...preview, name: preview.title && `Like ${preview.title}` });
  }
  busy = false;
}
