// A piece's page: fetches it into the state, and shows its name and its file.

import { link } from "./address.js";
import * as api from "./api.js";
import { byId, say } from "./dom.js";
import { retrySheet, showSheet } from "./sheet.js";
import { change, latest, state, view, watch } from "./state.js";
import { setTitle } from "./views.js";
import { KINDS, counted, fieldToText, passageToQuery } from "./words.js";

const newFetch = latest();

async function fetchPiece() {
  const signal = newFetch();
  const wanted = `${state.piece} ${state.restarts}`;
  if (state.shown?.wanted !== wanted) change({ shown: null, selection: null });
  if (view() !== "piece") return;
  try {
    const id = encodeURIComponent(state.piece);
    const [piece, outline] = await Promise.all([api.piece(id, signal), api.outline(id, signal)]);
    // Its notes are others only if its file has been read again.
    outline.id = `${wanted} ${piece.note_count} ${piece.seconds}`;
    if (!signal.aborted) change({ shown: { wanted, piece, outline } });
    retrySheet();
  } catch (error) {
    if (signal.aborted || (state.shown && error.status !== 404)) return;
    change({ shown: null });
    say("piece-title", "This piece cannot be shown");
    say("piece-about", error.message);
  }
}

function showNames() {
  const piece = state.shown?.piece;
  byId("piece").classList.toggle("absent", !piece);
  say("piece-title", piece?.title ?? "Piece");
  say("piece-about", piece ? [fieldToText(piece.metadata.composer), KINDS[piece.metadata.kind], counted(piece.note_count, "note")].filter(Boolean).join(" · ") : "");
  if (!piece) return;
  setTitle(piece.title);
  say("path", piece.path);
  say("copy", "Copy");
  byId("path-box").hidden = !piece.path;
  byId("versions").replaceChildren(Object.assign(link({ q: passageToQuery(piece.id) }, "Find its copies and other versions"), { className: "pill" }));
}

/** Only localhost and https pages may write to the clipboard. Elsewhere the path is left selected. */
async function copyPath() {
  getSelection().selectAllChildren(byId("path"));
  const copied = await navigator.clipboard?.writeText(state.shown.piece.path).then(() => true, () => false);
  say("copy", copied ? "Copied" : "Selected");
}

export function startPiece() {
  watch(() => [state.piece, state.revision], fetchPiece);
  watch(() => [JSON.stringify(state.shown?.piece)], showNames);
  watch(() => [state.shown?.outline.id], () => showSheet(state.shown?.piece.id, state.shown?.outline));
  byId("copy").onclick = copyPath;
}
