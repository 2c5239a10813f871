// What the page says of the collection and the server, above every view.

import { byId, element, say } from "./dom.js";
import { state, watch } from "./state.js";
import { counted } from "./words.js";

function showAdding() {
  const { busy, share, file, problems = [], problem_count } = (state.online && state.status?.adding) || {};
  byId("adding").hidden = !busy;
  say("adding-file", file ? `Adding ${file}` : "Looking for music…");
  if (share) byId("progress").value = share;
  else byId("progress").removeAttribute("value");
  byId("problems").hidden = !problem_count;
  say("problem-count", `${counted(problem_count ?? 0, "remark")} about the folder`);
  byId("problem-list").replaceChildren(...problems.map((problem) => element("li", problem)));
}

export function startCollection() {
  watch(() => [state.status, state.online], () => {
    const { status, online } = state;
    say("collection", status && online ? `${counted(status.pieces, "piece")} · ${counted(status.notes, "note")}` : "");
    byId("offline").hidden = online;
  });
  watch(() => [JSON.stringify(state.status?.adding), state.online], showAdding);
}
