// What is played when in a piece: the tracks that it has, or names to review by ear and keep.

import { link } from "./address.js";
import * as api from "./api.js";
import { byId, element, say } from "./dom.js";
import { correct } from "./fields.js";
import * as player from "./player.js";
import { latest, state, watch } from "./state.js";
import { playFrom } from "./transport.js";
import { clock } from "./words.js";

/** Names that are this sure are ticked to begin with. */
const SURE = 0.9;
const newSearch = latest();

const button = (text, onclick, more = {}) => Object.assign(element("button", text), { type: "button", className: "pill", onclick, ...more });

export function timedRow(start, name, ...controls) {
  const from = button(clock(start), () => playFrom(start), { ariaLabel: `Play from ${clock(start)}` });
  return element("li", from, element("div", element("p", name), ...controls));
}

/** Plays the piece that gave a track its name, from the same place in the music. */
function compareButton(track) {
  const compare = button("Hear that piece", () => {
    if (compare.ariaPressed === "true") return player.stop();
    player.play(track, track.place?.[0] ?? 0, {
      onTime: () => {},
      onEnd: () => (compare.ariaPressed = false),
      onTrouble: (trouble) => say("tracks-note", trouble),
    });
    compare.ariaPressed = true;
  }, { ariaPressed: false });
  return compare;
}

function foundToRow(track, number) {
  if (track.id === null) return timedRow(track.start, track.label);
  const tick = Object.assign(element("input"), { type: "checkbox", value: number, checked: track.confidence >= SURE });
  const keep = Object.assign(element("label", tick, "Right"), { className: "check", hidden: !state.status?.writable });
  const named = element("span", link({ piece: String(track.id) }, track.label), ` · ${Math.min(99, Math.round(100 * track.confidence))}%`);
  return timedRow(track.start, named, compareButton(track), keep);
}

function show(rows, note = "") {
  byId("tracks").replaceChildren(...rows);
  byId("accept").hidden = !state.status?.writable || !byId("tracks").querySelector("input");
  say("tracks-note", note);
}

async function identify() {
  const signal = newSearch();
  say("tracks-note", "Comparing it with the other pieces…");
  try {
    const { tracks } = await api.tracks(state.piece, signal);
    show(tracks.map(foundToRow), tracks.some(({ id }) => id !== null) ? "" : "No other piece here has this music.");
  } catch (error) {
    if (!signal.aborted) say("tracks-note", error.message);
  }
}

export function startTracks() {
  watch(() => [state.shown?.wanted, JSON.stringify(state.shown?.outline.tracks)], () => {
    newSearch();
    show((state.shown?.outline.tracks ?? []).map(([start, , name]) => timedRow(start, name)));
  });
  byId("identify").onclick = identify;
  byId("accept").onclick = async () => {
    const keep = [...byId("tracks").querySelectorAll(":checked")].map(({ value }) => +value);
    if (await correct(api.accept(state.piece, keep))) byId("unsave").focus();
  };
}
