// The query, engraved as it grows. Music from a file or a piece is shown as a piano roll.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { engraving, pianoRoll } from "./pictures.js";
import { shownQuery } from "./rhythm.js";
import { sungLine } from "./singing.js";
import { state, view, watch } from "./state.js";

const stave = byId("stave");
let wanted = null;
let busy = false;

function showName(name) {
  byId("source").hidden = !name;
  byId("source-name").textContent = name ?? "";
  byId("detach").hidden = !state.file;
  byId("write").hidden = !state.file?.notes.track;
}

function showStaff(svg) {
  const { node } = engraving(svg);
  // A copy of the clef stays in view while the notes scroll under it.
  const clef = byId("clef");
  const copy = node.cloneNode(true);
  for (const part of copy.querySelectorAll(".layer, .ledgerLines, .tie")) part.remove();
  clef.replaceChildren(copy);
  stave.replaceChildren(node);
  // The staff stays where it is, however high or low the notes go.
  const middle = node.querySelectorAll(".staff > path")[2].getBoundingClientRect().y;
  const offset = stave.getBoundingClientRect().y + stave.clientHeight / 2 - middle;
  node.style.translate = copy.style.translate = `0 ${offset}px`;
  stave.scrollLeft = node.getBoundingClientRect().width - stave.clientWidth;
}

function showRoll(notes) {
  const start = notes.onset[0];
  const end = Math.min(start + 16, notes.onset.at(-1) + notes.duration.at(-1));
  const index = [...notes.pitch.keys()];
  byId("clef").replaceChildren();
  stave.replaceChildren(pianoRoll({ ...notes, index }, start, end, { matched: new Set(index), line: sungLine(notes) }).node);
}

/** One request at a time, always for the newest text. A faulty query leaves the stave as it is. */
async function draw() {
  const { file } = state;
  wanted = file || view() !== "search" ? null : { text: shownQuery() };
  if (file || !byId("detach").hidden) showName(file?.name);
  if (file) showRoll(file.notes);
  if (busy) return;
  busy = true;
  for (let asked = null; wanted && asked !== wanted; ) {
    asked = wanted;
    const preview = await api.preview(asked.text).catch(() => null);
    if (!preview || !wanted) continue;
    showName(preview.title && `Like ${preview.title}`);
    if (preview.svg) showStaff(preview.svg);
    else showRoll(preview.notes);
  }
  busy = false;
}

export const startStave = () => watch(() => [view(), shownQuery(), state.file, state.revision], draw);
