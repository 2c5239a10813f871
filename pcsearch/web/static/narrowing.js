// The controls that narrow a search by kind and composer.

import * as api from "./api.js";
import { byId } from "./dom.js";

const composer = byId("composer");
const kinds = [...byId("kinds").querySelectorAll("input")];

export const narrowing = () => ({
  kind: kinds.find((kind) => kind.checked)?.value ?? "",
  composer: composer.value.trim(),
});

export function setNarrowing(chosen) {
  composer.value = chosen.composer ?? "";
  (kinds.find((kind) => kind.value === chosen.kind) ?? kinds[0]).checked = true;
}

/** In the query language. Filters ignore punctuation, so what would be syntax can be left out. */
export const filters = () =>
  Object.entries(narrowing())
    .filter(([, value]) => /[\p{L}\p{N}]/u.test(value))
    .map(([field, value]) => ` ${field}:"${value.replace(/["\\*?]/g, " ")}"`)
    .join("");

export function startNarrowing(onChange) {
  const suggest = async () => {
    const names = await api.values("composer", composer.value).catch(() => []);
    byId("composers").replaceChildren(...names.map((name) => new Option("", name)));
  };
  byId("kinds").onchange = composer.onchange = onChange;
  composer.onfocus = suggest;
  composer.oninput = () => {
    if (!composer.value) onChange();
    suggest();
  };
}
