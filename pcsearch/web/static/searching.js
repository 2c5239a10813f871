// One search at a time: a newer one ends the one before.

import * as api from "./api.js";
import { showHits } from "./hits.js";
import { sayEmpty, sayError, sayResults, sayWaiting } from "./verdict.js";

const WAITING_MILLISECONDS = 350;
/** A word that is half typed is not yet a mistake. */
const TYPING_MILLISECONDS = 700;
let running = null;
let timer;

export async function search({ text, filters, notes, typing, pieces }, handlers) {
  running?.abort();
  clearTimeout(timer);
  const { signal } = (running = new AbortController());
  if (pieces === 0 || (!text.trim() && !filters && !notes)) {
    showHits([]);
    return sayEmpty(pieces);
  }
  timer = setTimeout(sayWaiting, WAITING_MILLISECONDS);
  try {
    const results = await api.search(text + filters, notes, signal);
    if (signal.aborted) return;
    clearTimeout(timer);
    showHits(results.hits, results.verdict === "listing", handlers);
    sayResults(results, filters);
    dispatchEvent(new CustomEvent("results", { detail: text }));
  } catch (error) {
    if (signal.aborted) return;
    clearTimeout(timer);
    timer = setTimeout(sayError, typing ? TYPING_MILLISECONDS : 0, error, text + filters);
  }
}
