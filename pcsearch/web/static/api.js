// The server's HTTP API. A failure throws an Error with a message for the user.

async function call(path, parameters = {}, options = {}) {
  let response;
  try {
    response = await fetch(`/api/${path}?${new URLSearchParams(parameters)}`, options);
  } catch (error) {
    if (options.signal?.aborted) throw error;
    throw new Error("pcsearch does not answer. Check that “pcsearch web” is still running.");
  }
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  throw Object.assign(new Error(error?.message ?? `The server answered ${response.status}.`), error?.data);
}

const json = async (...request) => (await call(...request)).json();
const post = (path, body, signal) =>
  json(path, {}, { method: "POST", body: JSON.stringify(body), signal });

export const info = () => json("info");
export const values = (field, prefix) => json("values", { field, prefix });
export const search = (query, notes, signal) => post("search", { query, notes }, signal);
export const preview = (query, signal) => post("preview", { query }, signal);
export const withoutMusic = async (query, signal) => (await post("filters", { query }, signal)).query;
export const read = (name, body, signal) => json("read", { name }, { method: "POST", body, signal });
export const passage = (id, start, end, signal) =>
  json(`pieces/${id}/notes`, { start, end }, { signal });
export const score = async (id, start, end, note, signal) =>
  (await call(`pieces/${id}/score`, { start, end, note }, { signal })).text();
export const audioAddress = (id, decoded) => `/api/pieces/${id}/${decoded ? "wav" : "audio"}`;
