// Which view is on screen, and where the focus goes when the user arrives in it.

import { byId } from "./dom.js";
import { focusEntry } from "./entry.js";
import { state, view, watch } from "./state.js";

export const setTitle = (text) => (document.title = [text?.slice(0, 60), "pcsearch"].filter(Boolean).join(" · "));

export function startViews() {
  /** What had the focus in each view when the user left it. */
  const left = {};
  let shown;
  watch(() => [view(), state.piece, state.browse, state.value], (how) => {
    left[shown] = document.activeElement;
    const returning = how === "return" && shown !== view() && left[view()]?.isConnected && left[view()];
    shown = view();
    for (const node of document.querySelectorAll("[data-view]")) node.hidden = node.dataset.view !== shown;
    for (const node of document.querySelectorAll("nav a")) node.ariaCurrent = node.dataset.to === shown ? "page" : null;
    if (how !== "return") scrollTo({ top: 0 });
    if (returning) returning.focus({ preventScroll: true });
    else if (shown === "search") focusEntry({ arriving: true });
    else if (!byId(shown).contains(document.activeElement)) byId(shown).querySelector("h2").focus({ preventScroll: true });
  });
  watch(() => [view(), state.q, state.file], () => view() === "search" && setTitle(state.file?.name ?? state.q.trim()));
  // A link or button that a step has taken away hands the focus to the box.
  watch(() => [state.q, state.file], (how) => {
    if (how !== "step" || view() !== "search" || !document.activeElement.matches("a, .like")) return;
    scrollTo({ top: 0 });
    focusEntry();
  });
}
