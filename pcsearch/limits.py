"""The largest input that pcsearch takes. Each limit is well above what users bring."""

QUERY_NOTES = 200_000
QUERY_CHARACTERS = 1_000_000
PIECE_NOTES = 2_000_000
PIECE_SECONDS = 48 * 3600
MIDI_BYTES = 32 * 2**20
#: Of a MusicXML or MEI file, and of the score inside an .mxl once it is unpacked.
XML_BYTES = 128 * 2**20
XML_NESTING = 100
#: Of kern, ABC, Plaine & Easie and note names.
TEXT_BYTES = 16 * 2**20
CATALOGUE_BYTES = 256 * 2**20
#: Bars of one piece, with its repeats written out.
UNFOLDED_BARS = 200_000
#: How often one passage may be played in a row.
REPEAT_TIMES = 1000
AUDIO_SECONDS = 24 * 3600
QUERY_TERMS = 2_000
FILTER_CHARACTERS = 5_000
#: Notes of all the tunes of one file, with their repeats written out.
FILE_NOTES = 10_000_000
