// The address and the history. A file's notes are too many for an address, and go in its entry.

import { element } from "./dom.js";
import { PLACE, change, state, watch } from "./state.js";

/** Safari refuses a page that rewrites its address more often. */
const REWRITE_MILLISECONDS = 320;
/** A query that has stood so long has been looked at, so deleting from it starts another. */
const LOOKED_MILLISECONDS = 2000;
/** More characters than this go only when a query is typed over. */
const LONGEST_WORD = 8;
/** A longer query goes after the #, which is never sent, so no server's limit applies. */
const LONGEST = 8000;
let timer = null;
let pending = null;
/** The query of the current entry, when it was written, and whether the user has finished it. */
let entry = { q: "", time: 0, finished: true };

function placeToAddress(place) {
  const given = Object.keys(PLACE).filter((name) => (place[name] ?? PLACE[name]) !== PLACE[name]);
  const text = String(new URLSearchParams(given.map((name) => [name, place[name]])));
  return text ? `/${text.length > LONGEST ? "#" : "?"}${text}` : "/";
}

function addressToPlace({ search, hash }) {
  const given = new URLSearchParams(search || hash.slice(1));
  return Object.fromEntries(Object.entries(PLACE).map(([name, blank]) => [name, given.get(name) ?? blank]));
}

/** A link to a place in the page. */
export const link = (place, ...children) => Object.assign(element("a", ...children), { href: placeToAddress(place) });

export const go = (place) => change({ ...PLACE, file: null, phrase: null, task: null, ...place }, "step");

function flush() {
  clearTimeout(timer);
  timer = pending && setTimeout(flush, REWRITE_MILLISECONDS);
  pending?.();
  pending = null;
}

function startsAnother(how) {
  if (how !== "typing" && how !== "playing") return how === "step";
  if (entry.finished) return true;
  if (how === "playing" || state.q.startsWith(entry.q)) return false;
  const lost = entry.q.length - state.q.length;
  return lost > LONGEST_WORD || performance.now() - entry.time > LOOKED_MILLISECONDS;
}

function write(how) {
  const written = [{ file: state.file }, "", placeToAddress(state)];
  if (how === "return") pending = null;
  else if (startsAnother(how)) {
    flush();
    history.pushState(...written);
  } else {
    pending = () => history.replaceState(...written);
    if (!timer) flush();
  }
  const finished = how === "return" || (how === "step" && Boolean(state.q || state.file) && !state.phrase);
  entry = { q: state.q, time: performance.now(), finished };
}

/** The query is finished: it is in the address now, and the next one gets an entry of its own. */
export function finishEntry() {
  flush();
  entry.finished = true;
}

export function startAddress() {
  const restore = () =>
    change({ ...addressToPlace(location), file: history.state?.file ?? null, phrase: null, task: null }, "return");
  restore();
  watch(() => [placeToAddress(state), state.file], write);
  addEventListener("popstate", restore);
  addEventListener("click", (event) => {
    const target = event.target.closest("a[href]");
    if (!target || target.target || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(addressToPlace(target));
  });
}
