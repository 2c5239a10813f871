// "Keep my rhythm". The query always keeps its lengths; with that off, they are neither shown nor used.

import { state } from "./state.js";

const LENGTH = /((?:^|[\s,;|(-])(?:[a-g][#b♯♭x♮]{0,2}(?:-?\d)?|r|\?|(?:do|re|mi|fa|sol?|la|[st]i)\d?)|\]):[\d./½¼¾⅓]+/gi;

const withoutLengths = (text) => text.replace(LENGTH, "$1");

/** The query as the user sees it, and as it is searched. */
export const shownQuery = () => (state.rhythm === "off" ? withoutLengths(state.q) : state.q);

/** The change of state for an edit of the shown query. The words on either side keep their lengths. */
export function edited(text) {
  if (state.rhythm !== "off" || withoutLengths(text) !== text) return { q: text, rhythm: "on" };
  const [before, after] = [state.q.split(" "), text.split(" ")];
  const kept = [[], []];
  const same = (at) => before.length && after.length && withoutLengths(before.at(at)) === after.at(at);
  for (; same(0); after.shift()) kept[0].push(before.shift());
  for (; same(-1); after.pop()) kept[1].unshift(before.pop());
  return { q: [...kept[0], ...after, ...kept[1]].join(" ") };
}
