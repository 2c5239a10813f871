// Playing a piece on its page, and choosing a passage of it.

import { go } from "./address.js";
import { byId, say } from "./dom.js";
import * as player from "./player.js";
import { markSheet, startSheet } from "./sheet.js";
import { change, state, watch } from "./state.js";
import { clock, passageToQuery } from "./words.js";

const slider = byId("position");
const button = byId("piece-play");
/** The second that sounds, or that play would start from. It changes too often to be in the state. */
let playhead = 0;

const isPlaying = () => button.ariaPressed === "true";

function show(seconds, jumped = false) {
  slider.value = playhead = seconds;
  slider.setAttribute("aria-valuetext", clock(seconds));
  say("time", `${clock(seconds)} / ${clock(+slider.max)}`);
  markSheet(seconds, state.selection, jumped);
}

export function playFrom(seconds) {
  player.play(state.shown.piece, seconds, {
    onTime: (now) => (now > +slider.max + 2 ? player.stop() : show(Math.min(now, +slider.max))),
    onEnd: () => (button.ariaPressed = false),
    onTrouble: (trouble) => say("piece-trouble", trouble),
  });
  say("piece-trouble", "");
  button.ariaPressed = true;
  show(seconds, true);
}

function seek(seconds) {
  if (isPlaying()) playFrom(seconds);
  else show(seconds, true);
}

function showSelection() {
  const { selection } = state;
  say("selected", selection ? `${clock(selection.start)} to ${clock(selection.end)}` : "Drag over the notes, or mark a passage:");
  byId("search-passage").hidden = !selection;
  markSheet(playhead, selection, false);
}

export function startTransport() {
  const onSelect = (selection) => change({ selection });
  startSheet({ onSeek: seek, onSelect });
  watch(() => [state.shown?.outline.id, state.at], () => {
    const { start = 0, end = 0 } = state.shown?.outline ?? {};
    Object.assign(slider, { min: start, max: end });
    say("piece-trouble", "");
    show(Math.min(end, Math.max(start, +state.at || 0)), +state.at > 0);
  });
  watch(() => [state.selection], showSelection);
  button.onclick = () => (isPlaying() ? player.stop() : playFrom(playhead < slider.max - 0.3 ? playhead : +slider.min));
  slider.oninput = () => seek(+slider.value);
  slider.onkeydown = (event) => {
    const by = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    seek(Math.min(+slider.max, Math.max(+slider.min, playhead + by)));
  };
  byId("mark-start").onclick = () => onSelect({ start: playhead, end: state.selection?.end > playhead ? state.selection.end : Math.min(playhead + 10, +slider.max) });
  byId("mark-end").onclick = () => onSelect({ start: state.selection?.start < playhead ? state.selection.start : Math.max(playhead - 10, +slider.min), end: playhead });
  byId("search-passage").onclick = () => go({ q: passageToQuery(state.piece, state.selection) });
}
