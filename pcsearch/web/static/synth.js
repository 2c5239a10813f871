// A small struck-string voice, for the piano and for pieces that have no recording.

let context, output, timbre;

export function audioContext() {
  if (!context) {
    context = new AudioContext({ latencyHint: "interactive" });
    output = new DynamicsCompressorNode(context);
    output.connect(context.destination);
    timbre = new PeriodicWave(context, { imag: [0, 1, 0.45, 0.22, 0.14, 0.07, 0.04, 0.02] });
  }
  if (context.state === "suspended") context.resume();
  return context;
}

/** Strike a note at a time on the context's clock. Returns a function that damps it. */
export function strike(pitch, velocity = 80, at = audioContext().currentTime) {
  const frequency = 440 * 2 ** ((pitch - 69) / 12);
  const ring = 0.9 * 2 ** ((60 - pitch) / 30);
  const bright = (times) => Math.min(frequency * times, context.sampleRate / 2);
  const string = new OscillatorNode(context, { frequency, periodicWave: timbre });
  const felt = new BiquadFilterNode(context, { frequency: bright(8), Q: 0 });
  const decay = new GainNode(context, { gain: 0 });
  const damper = new GainNode(context);
  felt.frequency.setTargetAtTime(bright(2), at, ring / 2);
  decay.gain.setTargetAtTime(0.04 + 0.26 * (velocity / 127) ** 2, at, 0.003);
  decay.gain.setTargetAtTime(0, at + 0.02, ring);
  string.connect(felt).connect(decay).connect(damper).connect(output);
  string.onended = () => damper.disconnect();
  string.start(at);
  string.stop(at + 7 * ring);
  return (when = context.currentTime) => {
    damper.gain.setTargetAtTime(0, when, 0.06);
    string.stop(when < at ? when : when + 0.5);
  };
}
