// The controls that narrow a search by kind and composer.

import * as api from "./api.js";
import { byId } from "./dom.js";
import { change, state, watch } from "./state.js";

const composer = byId("composer");
const kinds = [...byId("kinds").querySelectorAll("input")];

/** In the query language. Filters ignore punctuation, so what would be syntax can be left out. */
export const filters = () =>
  ["kind", "composer"]
    .filter((field) => /[\p{L}\p{N}]/u.test(state[field]))
    .map((field) => ` ${field}:"${state[field].replace(/["\\*?]/g, " ")}"`)
    .join("");

async function suggest() {
  const names = await api.values("composer", composer.value).catch(() => []);
  byId("composers").replaceChildren(...names.map((name) => new Option("", name)));
}

export function startNarrowing() {
  watch(() => [state.kind], () => ((kinds.find(({ value }) => value === state.kind) ?? kinds[0]).checked = true));
  watch(() => [state.composer], () => (composer.value = state.composer));
  watch(() => [state.fields, state.composer], () => {
    composer.hidden = !state.composer && !state.fields.includes("composer");
  });
  byId("kinds").onchange = ({ target }) => change({ kind: target.value }, "step");
  composer.onchange = () => change({ composer: composer.value.trim() }, "step");
  composer.onfocus = suggest;
  composer.oninput = () => {
    if (!composer.value) composer.onchange();
    suggest();
  };
}
