// The tunes that a piece repeats, each to be heard or searched for.

import { link } from "./address.js";
import * as api from "./api.js";
import { byId, element } from "./dom.js";
import { latest, state, watch } from "./state.js";
import { timedRow } from "./tracks.js";
import { counted } from "./words.js";

const SHOWN_NOTES = 12;
const newFetch = latest();

function themeToRow({ query, names, start, starts }) {
  const words = names.split(" ");
  const opening = words.slice(0, SHOWN_NOTES).join(" ") + (words.length > SHOWN_NOTES ? "…" : "");
  const search = Object.assign(link({ q: query }, opening), { title: "Search for this theme" });
  return timedRow(start, element("span", search, ` · ${counted(starts.length, "time")}`));
}

function show(themes) {
  byId("themes").replaceChildren(...themes.map(themeToRow));
  byId("themes-box").hidden = !themes.length;
}

export function startThemes() {
  let asked;
  watch(() => [state.shown?.outline.id], () => {
    newFetch();
    asked = false;
    show([]);
  });
  // Finding them takes the server a moment, so the first line of notes goes first.
  addEventListener("drawn", () => {
    if (asked) return;
    asked = true;
    api.themes(state.piece, newFetch()).then(show, () => {});
  });
}
