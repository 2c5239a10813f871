// The page's one state. Controls only `change` it, and whatever is on screen is drawn by `watch`.

/** What the address holds, and the values that it leaves out. */
export const PLACE = {
  q: "", kind: "", composer: "", rhythm: "on",
  /** In a list: the field to browse by, one of its values, and the field to sort by. */
  browse: "", value: "", sort: "",
  /** On a piece's page: its id, and the second to start from. */
  piece: "", at: "",
};

export const state = {
  ...PLACE,
  /** The `name` and `notes` of the file that is searched with. */
  file: null,
  /** The `notes` played or sung since the text was last typed in, and the text they come `after`. */
  phrase: null,
  /** The reading of a file or of singing that is under way. */
  task: null,
  /** On a piece's page: the `piece` and its `outline`, and the `start` and `end` of a passage. */
  shown: null,
  selection: null,
  /** The server's `/api/status`, `/api/info` and `/api/fields`, once it has answered. */
  status: null,
  info: null,
  fields: [],
  online: true,
  /** Counts the server's restarts. After one, an id may stand for another piece. */
  restarts: 0,
  /** Counts the times that the store has changed or the server has come back. */
  revision: 0,
};

const watchers = [];

export const view = () => (state.piece ? "piece" : state.browse ? "browse" : "search");

/**
 * `how` tells what the user did: "typing" or "playing" a part of the query, a "step" that Back
 * should undo, "enter", or a "return" to a place in the history.
 */
export function change(patch, how = "") {
  Object.assign(state, patch);
  for (const watcher of watchers) watcher(how);
}

/** Calls `draw(how)` now, and whenever one of the values that `pick()` lists is another. */
export function watch(pick, draw) {
  let seen = null;
  const watcher = (how) => {
    const values = pick();
    if (seen?.every((value, k) => value === values[k])) return;
    seen = values;
    draw(how);
  };
  watchers.push(watcher);
  watcher("return");
}

/** Gives a function that returns a new abort signal each time, and aborts the one before. */
export function latest() {
  let controller;
  return () => {
    controller?.abort();
    return (controller = new AbortController()).signal;
  };
}
