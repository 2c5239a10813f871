// The address holds the query. A file's notes are too many for it, and go in the history's state.

/** Safari refuses a page that rewrites its address more often. */
const SETTLE_MILLISECONDS = 320;
/** A longer query goes after the #, which is never sent, so no server's limit applies. */
const LONGEST = 8000;
let timer;
let pending = null;

function flush() {
  clearTimeout(timer);
  pending?.();
  pending = null;
}

export function readAddress() {
  clearTimeout(timer);
  pending = null;
  const fields = Object.fromEntries(new URLSearchParams(location.search || location.hash.slice(1)));
  return { ...fields, file: history.state?.file ?? null };
}

/** A `fresh` query is one that Back should undo. */
export function writeAddress(fields, file, fresh) {
  const text = String(new URLSearchParams(Object.entries(fields).filter(([, value]) => value)));
  const address = text ? `/${text.length > LONGEST ? "#" : "?"}${text}` : "/";
  if (fresh) {
    flush();
    history.pushState({ file }, "", address);
  } else {
    clearTimeout(timer);
    pending = () => history.replaceState({ file }, "", address);
    timer = setTimeout(flush, SETTLE_MILLISECONDS);
  }
}
