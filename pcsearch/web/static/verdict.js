// What the page says in each state, and what it tells the user to do next.

import { link } from "./address.js";
import { byId, element, say } from "./dom.js";
import { removeFile } from "./entry.js";
import { state, watch } from "./state.js";
import { counted } from "./words.js";

/** So short a query is not expected to convince. */
const FEW_NOTES = 5;

function show(name, headline, advice, { reading = "", action = "" } = {}) {
  byId("results").dataset.state = name;
  say("headline", headline);
  say("advice", advice);
  say("reading", reading);
  byId("action").replaceChildren(action);
  byId("narrow").hidden = name === "bare" || name === "empty";
  byId("fault").hidden = true;
  byId("query").ariaInvalid = false;
}

export function sayEmpty() {
  const { pieces, add_command, adding } = state.status ?? {};
  if (pieces !== 0) show("empty", "How does it go?", "Play a few notes, type their names, or hum the tune. Any key will do, and so will any part of the piece. Or type a title or a composer.");
  else if (adding?.busy) show("bare", "Reading your music", "You can search as soon as the first pieces are in. Recordings take longest, as each is listened to.");
  else if (adding) show("bare", "No music here yet", "Put recordings, scores or MIDI files in the folder. They will appear here.");
  else show("bare", "No music here yet", "Run this with a folder of recordings, scores or MIDI files. They will appear here.", { action: element("code", add_command) });
}

export const sayWaiting = () =>
  show("waiting", "Searching…", "A long query takes a moment. You can go on adding notes.");

export function sayResults({ verdict, ranker, hits, ties, reading }, text, narrowed) {
  const action = ranker === "filters" && ties > hits.length ? link({ browse: "title", q: text.trim() }, "See them all, sorted") : "";
  const tell = (headline, advice) => show(verdict, headline, advice, { reading, action });
  const widen = narrowed ? "Choose All and clear the composer to search everything." : "";
  const closest = hits.length ? " These come closest." : "";
  if (verdict === "listing" && hits.length) tell(counted(ties, "piece"), "Add notes to search among them.");
  else if (ranker === "filters") tell("No piece fits the filters", widen || "Check their spelling, or take one away.");
  else if (ranker === "words") tell("No piece fits the words", (widen || "Check their spelling, or use fewer.") + closest);
  else if (verdict === "match") tell("Found it", "Press play to hear it from the matching notes.");
  else if (verdict === "ambiguous") tell("Many pieces fit", "Keep going: more notes, or the rhythm, will tell them apart.");
  else if (!state.file && hits[0]?.matches.at(-1)?.[0] < FEW_NOTES) tell("Keep going", "A few more notes will tell these pieces apart.");
  else tell("No convincing match", (widen || "Add more notes, or try another part of the tune.") + closest);
}

export function sayError({ message, start, end }, text) {
  if (state.file && message.includes("music of its own")) {
    const action = Object.assign(element("button", "Remove the file"), { className: "pill", onclick: removeFile });
    return show("error", "The file, or the typed notes?", `A search takes one piece of music. Remove ${state.file.name} to search for the notes.`, { action });
  }
  if (!(end > start)) return show("error", "That did not work", message);
  show("error", "Check the query", "The search goes on as soon as the marked part is put right.");
  // The server counts characters, where JavaScript's strings count UTF-16 units.
  const characters = [...text];
  const part = (from, to) => characters.slice(Math.max(0, from), to).join("");
  const last = Math.min(end, start + 40);
  const quoted = element("code", part(start - 24, start), element("mark", part(start, last)), part(last, last + 12));
  byId("fault").replaceChildren(quoted, message);
  byId("fault").hidden = false;
  byId("query").ariaInvalid = true;
}

export function startExamples() {
  const example = ({ query, about }) => element("li", link({ q: query }, element("span", about), element("code", query)));
  watch(() => [JSON.stringify(state.info?.examples)], () => byId("examples").replaceChildren(...(state.info?.examples ?? []).map(example)));
}
