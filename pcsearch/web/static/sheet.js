// A whole piece as lines of score or of piano roll, with a playhead and a selection.

import * as api from "./api.js";
import { byId, element } from "./dom.js";
import { Painter } from "./painter.js";
import { engraving, pianoRoll } from "./pictures.js";
import { clock } from "./words.js";

const PIXELS_A_SECOND = 45;
const ROLL_HEIGHT = 150;
/** A pointer that moves less has clicked. */
const DRAG_PIXELS = 6;
const sheet = byId("sheet");
const painter = new Painter();
let lines = [];
let marks = { at: 0, selection: null };
let current = null;

class Line {
  stale = true;
  frame = Object.assign(element("div"), { className: "picture" });

  constructor(id, start, end, bar, range) {
    Object.assign(this, { id, start, end, bar, range });
    const label = bar === undefined ? clock(start) : `${bar ? `Bar ${bar}` : "Upbeat"}, ${clock(start)}`;
    this.node = Object.assign(element("li", element("p", label), this.frame), { line: this });
    this.frame.setAttribute("role", "group");
    this.frame.ariaLabel = label;
  }

  async draw(signal) {
    const { id, start, end } = this;
    const engraved = this.bar !== undefined && api.score(id, { start, end: end - 0.001, bars: 1 }, signal).catch(() => null);
    const notes = await api.passage(id, start, end, signal);
    const svg = await engraved;
    signal.throwIfAborted();
    this.picture = svg ? engraving(svg, { notes }) : pianoRoll(notes, start, end, { height: ROLL_HEIGHT, range: this.range });
    this.frame.replaceChildren(this.picture.node);
    if (svg) this.picture.fit();
    if (this.frame.scrollWidth > this.frame.clientWidth) this.frame.tabIndex = 0;
    this.mark();
    dispatchEvent(new CustomEvent("drawn"));
  }

  mark() {
    const { start = 0, end = -1 } = marks.selection ?? {};
    this.picture?.select(start, end);
    this.picture?.follow(this === current ? marks.at : -Infinity);
  }
}

export function showSheet(id, outline) {
  let starts = outline?.lines ?? [];
  let last = outline?.end + 1;
  if (outline && !starts.length) {
    const seconds = Math.max(5, 5 * Math.round(sheet.clientWidth / PIXELS_A_SECOND / 5));
    starts = Array.from({ length: Math.max(1, Math.ceil((outline.end - outline.start - 0.5) / seconds)) }, (_, k) => [outline.start + k * seconds]);
    last = starts.at(-1)[0] + seconds;
  }
  lines = starts.map(([start, bar], k) => new Line(id, start, starts[k + 1]?.[0] ?? last, bar, outline.pitches));
  current = null;
  sheet.replaceChildren();
  for (const { node } of lines) sheet.append(node);
  painter.show(lines);
}

export const retrySheet = () => painter.show(lines);

const isInView = ({ node }) => {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
};

/** The page follows the playhead, unless the user has scrolled away from it and it has not `jumped`. */
export function markSheet(at, selection, jumped) {
  const [before, selected] = [current, marks.selection];
  marks = { at, selection };
  current = lines.findLast(({ start }) => start <= at + 0.002) ?? lines[0];
  for (const line of selection === selected ? new Set([before, current]) : lines) line?.mark();
  if (jumped || (before && current !== before && isInView(before))) current?.node.scrollIntoView({ block: "nearest" });
}

/** A click calls `onSeek(seconds)`. Dragging the mouse calls `onSelect({start, end})`. */
export function startSheet({ onSeek, onSelect }) {
  const timeAt = ({ target, clientX }) => target.closest("#sheet li")?.line.picture?.timeAt(clientX);
  let drag = null;
  sheet.onpointerdown = (event) => {
    drag = event.button || !event.target.closest("svg") ? null : { from: timeAt(event), x: event.pageX, y: event.pageY };
  };
  sheet.onpointermove = (event) => {
    if (!drag || !event.buttons || event.pointerType === "touch") return;
    const to = timeAt(event);
    drag.moved ||= Math.hypot(event.pageX - drag.x, event.pageY - drag.y) > DRAG_PIXELS;
    if (drag.moved && to !== undefined) onSelect({ start: Math.min(drag.from, to), end: Math.max(drag.from, to) });
  };
  sheet.onclick = () => {
    if (drag && !drag.moved) onSeek(drag.from);
    drag = null;
  };
}
