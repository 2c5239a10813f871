// The server's HTTP API. A failure throws an Error with a message for the user.

import { change, state } from "./state.js";

const RESTARTED = 409;

async function call(path, parameters = {}, options = {}) {
  let response;
  try {
    response = await fetch(address(path, parameters), options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    change({ online: false });
    throw new Error("pcsearch does not answer. Check that “pcsearch web” is still running.");
  }
  if (response.ok) return response;
  if (response.status === RESTARTED) change({ online: false });
  const { error } = await response.json().catch(() => ({}));
  const message = error?.message ?? `The server answered ${response.status}.`;
  throw Object.assign(new Error(message), error?.data, { status: response.status });
}

/** An id means a piece only in the run of the server that gave it, so requests by id name that. */
function address(path, parameters = {}) {
  const run = path.startsWith("pieces/") && state.status ? { run: state.status.run } : {};
  return `/api/${path}?${new URLSearchParams({ ...parameters, ...run })}`;
}

const json = async (...request) => (await call(...request)).json();
const post = (path, body, signal) =>
  json(path, {}, { method: "POST", body: JSON.stringify(body), signal });

export const status = () => json("status");
export const info = (signal) => json("info", {}, { signal });
export const fields = (signal) => json("fields", {}, { signal });
export const counts = (parameters, signal) => json("counts", parameters, { signal });
export const browse = (parameters, signal) => json("browse", parameters, { signal });
export const values = (field, prefix) => json("values", { field, prefix });
export const search = (query, notes, signal) => post("search", { query, notes }, signal);
export const preview = (query, signal) => post("preview", { query }, signal);
export const withoutMusic = async (query, signal) => (await post("filters", { query }, signal)).query;
export const withoutLastNote = async (query) => (await post("shorten", { query })).query;
export const read = (name, body, signal) => json("read", { name }, { method: "POST", body, signal });
export const piece = (id, signal) => json(`pieces/${id}`, {}, { signal });
export const outline = (id, signal) => json(`pieces/${id}/outline`, {}, { signal });
export const themes = (id, signal) => json(`pieces/${id}/themes`, {}, { signal });
export const tracks = (id, signal) => json(`pieces/${id}/tracks`, {}, { signal });
export const accept = (id, keep) => post(`pieces/${id}/accept`, { keep });
export const edit = (id, fields) => post(`pieces/${id}/edit`, { fields });
export const undo = (id) => post(`pieces/${id}/undo`, {});
export const passage = (id, start, end, signal) =>
  json(`pieces/${id}/notes`, { start, end }, { signal });
export const score = async (id, parameters, signal) =>
  (await call(`pieces/${id}/score`, parameters, { signal })).text();
export const audioAddress = (id, decoded) => address(`pieces/${id}/${decoded ? "wav" : "audio"}`);
