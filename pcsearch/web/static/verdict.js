// What the page says in each state, and what it tells the user to do next.

import { byId, element } from "./dom.js";
import { counted } from "./words.js";

/** So short a query is not expected to convince. */
const FEW_NOTES = 5;

function say(state, headline, advice) {
  byId("results").dataset.state = state;
  byId("headline").textContent = headline;
  byId("advice").textContent = advice;
  byId("narrow").hidden = state === "bare" || state === "empty";
  byId("fault").hidden = true;
  byId("query").ariaInvalid = false;
}

export function sayEmpty(pieces) {
  if (pieces === 0) say("bare", "No music here yet", "Run “pcsearch add” with a folder of recordings, scores or MIDI files. Then load this page again.");
  else say("empty", "How does it go?", "Play a few notes, type their names, or hum the tune. Any key will do, and so will any part of the piece.");
}

export const sayWaiting = () =>
  say("waiting", "Searching…", "A long query takes a moment. You can go on adding notes.");

export function sayResults({ verdict, hits, ties }, narrowed) {
  const widen = narrowed ? "Choose All and clear the composer to search everything." : "";
  if (verdict === "listing") {
    const shown = ties > hits.length ? `Here are the first ${hits.length}. ` : "";
    if (hits.length) say(verdict, counted(ties, "piece"), `${shown}Add notes to search among them.`);
    else say("none", "No piece fits the filters", widen || "Check their spelling, or take one away.");
  } else if (verdict === "match") say(verdict, "Found it", "Press play to hear it from the matching notes.");
  else if (verdict === "ambiguous") say(verdict, "Many pieces fit", "Keep going: more notes, or the rhythm, will tell them apart.");
  else if (hits[0]?.matches.at(-1)?.[0] < FEW_NOTES) say(verdict, "Keep going", "A few more notes will tell these pieces apart.");
  else say(verdict, "No convincing match", `${widen || "Add more notes, or try another part of the tune."}${hits.length ? " These come closest." : ""}`);
}

export function sayError({ message, start, end }, text) {
  if (!(end > start)) return say("error", "That did not work", message);
  say("error", "Check the query", "The search goes on as soon as the marked part is put right.");
  // The server counts characters, where JavaScript's strings count UTF-16 units.
  const characters = [...text];
  const part = (from, to) => characters.slice(Math.max(0, from), to).join("");
  const last = Math.min(end, start + 40);
  const quoted = element("code", part(start - 24, start), element("mark", part(start, last)), part(last, last + 12));
  byId("fault").replaceChildren(quoted, message);
  byId("fault").hidden = false;
  byId("query").ariaInvalid = true;
}
