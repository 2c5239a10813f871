// Searches with the state's query. A newer search ends the one before.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { showHits } from "./hits.js";
import { filters } from "./narrowing.js";
import { shownQuery } from "./rhythm.js";
import { latest, state, view, watch } from "./state.js";
import { sayEmpty, sayError, sayResults, sayWaiting } from "./verdict.js";

const WAITING_MILLISECONDS = 350;
/** A word that is half typed is not yet a mistake. */
const TYPING_MILLISECONDS = 700;
const [FIRST_HITS, MORE_HITS, MOST_HITS] = [10, 20, 1000];
const newSearch = latest();
let timer;
/** The query that was last asked, the `count` of its hits, and the `top` once more were wanted. */
let asked = {};

async function search(how) {
  const signal = newSearch();
  clearTimeout(timer);
  if (view() !== "search") return;
  const [text, notes] = [shownQuery() + filters(), state.file?.notes];
  const again = text === asked.text && notes === asked.notes;
  if (!again) asked = { text, notes };
  if (state.status?.pieces === 0 || (!text.trim() && !notes)) {
    showResults({ hits: [] });
    return sayEmpty();
  }
  if (!again) timer = setTimeout(sayWaiting, WAITING_MILLISECONDS);
  try {
    const results = await api.search(asked.top ? `${text} top=${asked.top}` : text, notes, signal);
    if (signal.aborted) return;
    clearTimeout(timer);
    showResults(results);
    sayResults(results, text, filters());
    dispatchEvent(new CustomEvent("results", { detail: text }));
  } catch (error) {
    if (signal.aborted) return;
    clearTimeout(timer);
    timer = setTimeout(sayError, how === "typing" ? TYPING_MILLISECONDS : 0, error, text);
  }
}

function showResults({ hits, ranker, verdict, ties }) {
  showHits(hits, ranker === "filters" || ranker === "words");
  asked.count = hits.length;
  const full = hits.length >= (asked.top ?? FIRST_HITS) && hits.length < MOST_HITS;
  byId("more").hidden = !full || (verdict === "listing" && ties <= hits.length);
}

export function startSearching() {
  watch(() => [state.restarts], () => showResults({ hits: [] }));
  const bare = () => state.status?.pieces === 0 && String(state.status.adding?.busy);
  watch(() => [view(), shownQuery(), filters(), state.file, state.revision, bare()], search);
  byId("more").onclick = async () => {
    const { children } = byId("hits");
    const shown = children.length;
    asked.top = Math.min(Math.max(asked.count + MORE_HITS, 2 * asked.count), MOST_HITS);
    await search();
    (children[shown] ?? children[shown - 1])?.querySelector("button").focus();
  };
}
