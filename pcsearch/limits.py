"""The largest input that pcsearch takes. Each limit is well above what users bring."""

QUERY_NOTES = 200_000
QUERY_CHARACTERS = 1_000_000
PIECE_NOTES = 2_000_000
PIECE_SECONDS = 48 * 3600
MIDI_BYTES = 32 * 2**20
#: Of a MusicXML or MEI file, and of the score inside an .mxl once it is unpacked.
XML_BYTES = 128 * 2**20
XML_NESTING = 100
#: Of a file of any other notation, and of one record of MARCXML or Plaine & Easie.
TEXT_BYTES = 16 * 2**20
CATALOGUE_BYTES = 256 * 2**20
#: Bars of one piece, with its repeats written out.
UNFOLDED_BARS = 200_000
#: How often one passage may be played in a row.
REPEAT_TIMES = 1000
AUDIO_SECONDS = 24 * 3600
#: `align` takes two pieces of this length, or one as many times longer as the other is shorter.
ALIGNED_HOURS = 8
#: Of a pattern for `find`; and the patterns that its gaps and alternatives may give.
PATTERN_NOTES = 200
PATTERN_ERRORS = 4
PATTERN_VARIANTS = 500
QUERY_TERMS = 2_000
QUERY_WORDS = 100
FILTER_CHARACTERS = 5_000
#: Notes of all the tunes of one file, with their repeats written out.
FILE_NOTES = 10_000_000
#: Of one line on the socket, or one HTTP body. `QUERY_NOTES` notes with every column fit.
REQUEST_BYTES = 16 * 2**20
#: Of one line from a client that has yet to give the token.
STRANGER_BYTES = 4096
STRANGER_SECONDS = 10
SERVER_TOP = 1000
#: Pieces in one reply.
SERVER_PAGE = 1000
SERVER_BATCH = 1000
#: Below the 256 open files that macOS gives a process.
SERVER_CONNECTIONS = 200
#: Requests that run or wait at once, and how many of them may be long ones.
SERVER_REQUESTS = 128
SERVER_LONG_REQUESTS = 16
SERVER_SECONDS = 60
#: For a client to send its next whole line, or to take a reply.
SERVER_IDLE_SECONDS = 600
#: Of a file sent to the web page's server, and the time that reading it may take.
UPLOAD_BYTES = 1024 * 2**20
UPLOAD_SECONDS = 600
#: Uploads that are on disk at once.
UPLOADS = 4
#: A reader that shows no progress on one file for this long is stopped.
READER_SECONDS = 300
#: Of one line, which is one piece, of an export that is imported again.
LINE_BYTES = 256 * 2**20
#: Values of one option in `evaluate --sweep`.
SWEEP_VALUES = 1000
#: For a Dask scheduler to answer, and to have a worker that can do the work.
SCHEDULER_SECONDS = 10
WORKERLESS_SECONDS = 60
