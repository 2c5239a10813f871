// Starts the parts of the page. They meet only in the state: see state.js.

import { startAddress } from "./address.js";
import { startCollection } from "./collection.js";
import { startConnection } from "./connection.js";
import { startEntry } from "./entry.js";
import { startFiles } from "./files.js";
import { startMicrophone } from "./microphone.js";
import { startMidi } from "./midi.js";
import { startNarrowing } from "./narrowing.js";
import { startPlayer } from "./player.js";
import { begin, onNotes, startReading } from "./reading.js";
import { startSearching } from "./searching.js";
import { startStave } from "./stave.js";
import { startExamples } from "./verdict.js";
import { startViews } from "./views.js";

startAddress();
startConnection();
startCollection();
startPlayer();
startEntry();
startViews();
startReading();
startMidi();
startMicrophone({ begin, onNotes });
startFiles();
startNarrowing();
startStave();
startExamples();
startSearching();
