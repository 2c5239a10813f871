// Files that are chosen, or dropped anywhere on the page.

import * as api from "./api.js";
import { byId, notify } from "./dom.js";
import { begin, onNotes } from "./reading.js";
import { change, state } from "./state.js";

export function startFiles() {
  async function open(file) {
    const signal = begin(file.name);
    const mostBytes = state.info?.upload_bytes;
    try {
      if (file.size > mostBytes) {
        throw new Error(`A file can have ${mostBytes / 2 ** 20} MB. A short clip is enough.`);
      }
      notify(`Reading ${file.name}…`, "busy");
      await onNotes(signal, await api.read(file.name, file, signal), file.name);
      notify();
    } catch (error) {
      if (signal.aborted) return;
      change({ task: null });
      notify(`${file.name}: ${error.message}`, "wrong");
    }
  }

  const chooser = byId("file");
  byId("choose").onclick = () => chooser.click();
  chooser.onchange = () => {
    if (chooser.files.length) open(chooser.files[0]);
    chooser.value = "";
  };

  let depth = 0;
  const onDrag = (type, handle) =>
    addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      handle(event.dataTransfer.files);
      byId("drop").hidden = depth <= 0;
    });
  onDrag("dragenter", () => depth++);
  onDrag("dragleave", () => depth--);
  onDrag("dragover", () => {});
  onDrag("drop", (files) => {
    depth = 0;
    if (files.length === 1) open(files[0]);
    else notify("Drop one file at a time.", "wrong");
  });
}
