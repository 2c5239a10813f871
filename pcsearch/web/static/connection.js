// Keeps the state abreast of the server: its restarts, its store's changes, and its adding.

import * as api from "./api.js";
import { change, latest, state, watch } from "./state.js";

const QUIET_MILLISECONDS = 3000;
const BUSY_MILLISECONDS = 700;
let timer;

function learn(status) {
  const before = state.status ?? status;
  const restarted = status.run !== before.run;
  const changed = restarted || !state.online || status.revision !== before.revision;
  change({ status, online: true, restarts: state.restarts + restarted, revision: state.revision + changed });
}

function askLater() {
  clearTimeout(timer);
  const busy = !state.online || state.status?.adding?.busy;
  timer = setTimeout(() => document.hidden || askServer(), busy ? BUSY_MILLISECONDS : QUIET_MILLISECONDS);
}

export async function askServer() {
  try {
    learn(await api.status());
  } catch (error) {
    // A server that has restarted wants its token again, and asks for it in place of the page.
    if (error.status === 401) return location.reload();
    change({ online: false });
  }
  askLater();
}

export function startConnection() {
  const newInfo = latest();
  watch(() => [state.online], askLater);
  watch(() => [state.revision], () => {
    const signal = newInfo();
    api.fields(signal).then((fields) => change({ fields }), () => {});
    api.info(signal).then((info) => change({ info }), () => {});
  });
  document.addEventListener("visibilitychange", () => document.hidden || askServer());
  askServer();
}
