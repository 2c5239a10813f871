// What the page says of the collection and the server, above every view.

import { byId, say } from "./dom.js";
import { state, watch } from "./state.js";
import { counted } from "./words.js";

export function startCollection() {
  watch(() => [state.status, state.online], () => {
    const { status, online } = state;
    say("collection", status && online ? `${counted(status.pieces, "piece")} · ${counted(status.notes, "note")}` : "");
    byId("offline").hidden = online;
  });
}
