// Singing. What has been sung so far is read every second, and once more at the end.

import * as api from "./api.js";
import { byId, notify } from "./dom.js";
import { audioContext } from "./synth.js";

const LONGEST_SECONDS = 40;
const SLICE_SECONDS = 1;
/** A browser's speech filters take a held note for noise. */
const UNFILTERED = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const button = byId("sing");

function showLevel(stream) {
  const source = audioContext().createMediaStreamSource(stream);
  const analyser = new AnalyserNode(audioContext());
  const samples = new Float32Array(analyser.fftSize);
  source.connect(analyser);
  (function frame() {
    analyser.getFloatTimeDomainData(samples);
    const level = stream.active ? Math.sqrt(Math.min(1, Math.max(0, ...samples))) : 0;
    button.style.setProperty("--level", level);
    if (stream.active) requestAnimationFrame(frame);
    else source.disconnect();
  })();
}

function showRecording(on) {
  button.ariaPressed = on;
  button.lastChild.textContent = on ? "Stop" : "Sing or hum";
}

function record(stream, signal, onNotes) {
  const recorder = new MediaRecorder(stream);
  const slices = [];
  const timer = setTimeout(() => recorder.stop(), LONGEST_SECONDS * 1000);
  // The server goes by a recording's contents, so one name serves for every browser's format.
  const read = async () => onNotes(signal, await api.read("sung.webm", new Blob(slices), signal));
  let reading = null;
  signal.addEventListener("abort", () => recorder.stop());
  recorder.ondataavailable = ({ data }) => {
    slices.push(data);
    if (reading || recorder.state !== "recording") return;
    // An opening with no notes in it yet is no fault.
    reading = read().catch(() => {}).finally(() => (reading = null));
  };
  recorder.onstop = async () => {
    clearTimeout(timer);
    for (const track of stream.getTracks()) track.stop();
    showRecording(false);
    if (signal.aborted) return;
    notify("Looking for what you sang…", "busy");
    try {
      await reading;
      await read();
      notify();
    } catch (error) {
      if (!signal.aborted) notify(`${error.message} Sing a little longer, close to the microphone.`, "wrong");
    }
  };
  recorder.start(SLICE_SECONDS * 1000);
  showRecording(true);
  showLevel(stream);
  notify("Listening. Sing on “da da da”, in any key, then press Stop.");
  return recorder;
}

/** `begin()` gives a signal that ends the singing if the query is changed in another way. */
export function startMicrophone({ begin, onNotes }) {
  let recorder;
  button.onclick = async () => {
    if (recorder?.state === "recording") return recorder.stop();
    if (!navigator.mediaDevices) {
      return notify("Browsers give the microphone only to localhost and https. Record a clip, and open that file.", "wrong");
    }
    const signal = begin();
    try {
      const stream = await navigator.mediaDevices.getUserMedia({ audio: UNFILTERED });
      if (signal.aborted) stream.getTracks().forEach((track) => track.stop());
      else recorder = record(stream, signal, onNotes);
    } catch {
      notify("The microphone cannot be used. Check that one is connected, and allow it for this page.", "wrong");
    }
  };
}
