"""The page, in a real Chromium."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.web.driving import ELISE, LISTEN, until, visit


def test_typing_engraves_finds_and_goes_into_the_address(page):
    first = visit(page)
    expect(page.locator("#headline")).to_have_text("How does it go?")
    page.locator("#query").press_sequentially(ELISE)
    expect(page.locator("#stave .note")).to_have_count(9)
    expect(first.locator(".title")).to_have_text("Für Elise")
    expect(first.locator(".composer")).to_have_text("Ludwig van Beethoven")
    expect(first.locator(".key")).to_have_text("same key")
    expect(first.locator(".engraving .matched")).to_have_count(9)
    expect(page).to_have_url(re.compile(re.escape(urlencode({"q": ELISE})) + "$"))
    page.reload()
    expect(first.locator(".title")).to_have_text("Für Elise")


def test_the_piano_by_mouse_and_by_keys(page):
    first = visit(page)
    page.uncheck("#rhythm")
    for pitch in (71, 70, 71, 70):
        page.click(f"[data-pitch='{pitch}']", delay=60)
    for key in "jthgd":
        page.keyboard.press(key, delay=60)
    expect(page.locator("#query")).to_have_value("B4 A#4 B4 A#4 B4 F#4 A4 G4 E4")
    expect(first.locator(".title")).to_have_text("Für Elise")
    expect(first.locator(".key")).to_have_text("5 semitones higher")
    page.keyboard.press("Backspace")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("Enter")
    expect(page.locator("#query")).to_have_value("B4 A#4 B4 A#4 B4 F#4 A4 G4 A4")


def test_a_midi_keyboard_keeps_rhythm_and_chords(page):
    page.add_init_script(
        "window.keys = { name: 'Keys' };"
        "navigator.requestMIDIAccess = async () => ({ inputs: new Map([[1, keys]]) });"
    )
    first = visit(page)
    page.click("#midi")
    expect(page.locator("#notice")).to_have_text("Play on Keys.")
    played = [(67, 0), (67, 460), (69, 610), (67, 1190), (72, 1810), (71, 2400), (62, 2420)]
    page.evaluate(
        """(played) => played.forEach(([pitch, timeStamp]) => [90, 0].forEach((velocity) =>
          keys.onmidimessage({ data: [0x91, pitch, velocity], timeStamp })))""",
        [*played, (67, 3590)],
    )
    expect(page.locator("#query")).to_have_value("G4:3/4 G4:1/4 A4:1 G4:1 C5:1 [D4 B4]:2 G4")
    expect(first.locator(".title")).to_have_text("Happy Birthday")


def test_an_uploaded_clip(page, collection, model):
    first = visit(page)
    page.set_input_files("#file", collection.clip)
    expect(page.locator("#source-name")).to_have_text("clip.wav")
    expect(first.locator(".title")).to_have_text("Für Elise")
    page.reload()
    expect(first.locator(".title")).to_have_text("Für Elise")
    page.click("#detach")
    expect(page.locator(".hit")).to_have_count(0)


def test_new_music_keeps_the_typed_filters(page, collection, model):
    kept = "id:1..999 title:“Für Elise”"
    visit(page, f"Ebb:2 {kept}")
    page.set_input_files("#file", collection.clip)
    expect(page.locator("#query")).to_have_value(kept)
    page.uncheck("#rhythm")
    for pitch in (60, 62):
        page.click(f"[data-pitch='{pitch}']", delay=60)
    expect(page.locator("#query")).to_have_value(f"{kept} C4 D4")
    for _ in range(3):
        page.click("#undo")
    expect(page.locator("#query")).to_have_value(kept)


def test_a_dropped_file_that_is_not_music(page):
    visit(page, ELISE)
    files = page.evaluate_handle(
        "(name) => { const t = new DataTransfer(); t.items.add(new File(['x'], name)); return t; }",
        "<b>a.mid",
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})
    expect(page.locator("#notice.wrong")).to_contain_text(re.compile("^<b>a.mid: .*MIDI"))
    expect(page.locator("#query")).to_have_value(ELISE)


def test_the_microphone(page, model):
    first = visit(page)
    page.click("#sing")
    expect(page.locator("#sing")).to_have_text("Stop")
    expect(first.locator(".title")).to_have_text("Für Elise")
    expect(first.locator(".roll .sung")).to_be_visible()
    page.click("#sing")
    expect(page.locator("#sing")).to_have_text("Sing or hum")
    expect(page.locator("#notice")).to_be_empty()
    page.click("#write")
    expect(page.locator("#query")).to_have_value(re.compile(r"^E5\S* D#5\S* E5"))
    expect(first.locator(".title")).to_have_text("Für Elise")


@pytest.mark.parametrize(
    ("suffix", "route"),
    [(".flac", "audio"), (".m4a", "audio"), (".mp3", "wav"), (".aiff", "wav"), (".wma", "wav")],
)
def test_a_recording_plays_from_the_matched_second(page, collection, suffix, route):
    tune = collection.tunes[suffix]
    page.add_init_script(LISTEN)
    first = visit(page, tune.query)
    expect(first.locator(".roll .matched")).to_have_count(14)
    expect(first.locator(".place")).to_have_text("At 0:06")
    first.locator(".play").click()
    began = until(page, "window.began")
    assert began == pytest.approx(6, abs=0.25)
    until(page, f"document.querySelector('audio').currentTime > {began + 0.05}")
    assert page.get_attribute("audio", "src").startswith(f"/api/pieces/{tune.id}/{route}?")
    first.locator(".play").click()
    assert page.evaluate("document.querySelector('audio').paused")


def test_a_card_shows_what_sounds(page, collection, client):
    query = collection.tunes[".wav"].query
    results = client.get("/api/search", params={"q": query}).json()
    other = {"start": 0.3, "end": 0.9, "shift": 10, "bar": None, "matches": [[0, 1], [1, 2]]}
    results["hits"][0] |= {"occurrences": [other], "occurrence_count": 300}
    page.route("**/api/search*", lambda route: route.fulfill(json=results))
    page.add_init_script("HTMLMediaElement.prototype.play = async () => {}")
    first = visit(page, query)
    first.locator(".earlier").click()
    first.locator(".play").click()
    expect(first.locator(".roll .matched")).to_have_count(2)
    results["hits"][0]["title"] = "Narrowed"
    page.check("[value=audio]")
    expect(first.locator(".title")).to_have_text("Narrowed")
    expect(first.locator(".count")).to_have_text("1 of 2 (300 in all)")
    page.evaluate("document.querySelector('audio').currentTime = 14")
    expect(first.locator(".roll .matched")).to_have_count(0)
    expect(first.locator(".cursor")).to_have_attribute("x", re.compile(r"^\d\d?(\.\d+)?%"))


def test_hits_with_the_same_music_share_a_card(page, client):
    results = client.get("/api/search", params={"q": ELISE}).json()
    first, second = results["hits"] = results["hits"][:2]
    first["group"] = second["group"] = second["id"]
    second["metadata"]["link"] = "javascript:1"
    page.route("**/api/search*", lambda route: route.fulfill(json=results))
    card = visit(page, ELISE)
    expect(page.locator(".title")).to_have_text([second["title"]])
    expect(card.locator("summary")).to_have_text("Also filed as Für Elise")
    expect(card.locator(".record")).to_be_empty()


def test_marks_go_on_the_voice_that_the_piano_doubles(page):
    visit(page)
    notes = {"pitch": [60, 72, 62, 74], "onset": [0, 0, 1, 1], "part": [1, 0, 1, 0]}
    marked = page.evaluate(
        "async (notes) => [...(await import('/static/pictures.js'))"
        ".notesToMark(notes, [[0, 4], [1, 6]])]",
        notes | {"index": [4, 5, 6, 7], "engravable": True},
    )
    assert marked == [5, 7]


def test_stepping_plays_the_next_occurrence(page, collection, client):
    query = collection.tunes[".wav"].query
    results = client.get("/api/search", params={"q": query}).json()
    other = {"start": 15.0, "end": 15.6, "shift": 10, "bar": None, "matches": [[0, 50], [1, 51]]}
    results["hits"][0]["occurrences"] = [other]
    page.route("**/api/search*", lambda route: route.fulfill(json=results))
    page.add_init_script(LISTEN)
    first = visit(page, query)
    first.locator(".play").click()
    first.locator(".later").click()
    assert until(page, "window.began > 12 && began") == pytest.approx(15, abs=0.25)
    expect(first.locator(".count")).to_have_text("2 of 2")
    expect(first.locator(".key")).to_have_text("2 semitones lower")
    expect(first.locator(".roll .matched")).to_have_count(2)


@pytest.mark.parametrize(("suffix", "trouble"), [(".mid", "^$"), (".ogg", "pcsearch sync")])
def test_notes_are_synthesised_from_the_match(page, collection, suffix, trouble):
    tune = collection.tunes[suffix]
    page.add_init_script(LISTEN)
    first = visit(page, tune.query)
    first.locator(".play").click()
    struck = until(page, "struck.length >= 5 && struck.slice(0, 5)")
    assert [pitch for pitch, _ in struck] == tune.pitches[20:25].tolist()
    assert struck[4][1] - struck[0][1] == pytest.approx(1.2)
    expect(first.locator(".trouble")).to_have_text(re.compile(trouble))


def test_a_title_made_of_markup_stays_text(page, collection):
    first = visit(page, collection.tunes[".mid"].query)
    expect(first.locator(".title")).to_have_text(collection.markup)
    first.locator(".composer").click()
    expect(page.locator(".hit")).to_have_count(1)
    expect(first.locator(".composer")).to_have_text(collection.markup)
    first.locator(".like").click()
    expect(page.locator("#source-name")).to_have_text(f"Like {collection.markup}")
    page.fill("#query", "C D top=<b>D</b>")
    expect(page.locator("#fault code")).to_contain_text("top=<b>D</b>")
    assert page.locator("main img, #results b, #source b, #fault b").count() == 0


def test_narrowing_errors_and_going_back(page):
    first = visit(page, ELISE)
    page.check("[value=audio]")
    expect(page.locator("#headline")).to_have_text("No convincing match")
    expect(first.locator(".kind")).to_have_text("Recording")
    page.go_back()
    expect(first.locator(".title")).to_have_text("Für Elise")
    page.fill("#query", "C G A H# B")
    expect(page.locator("#fault mark")).to_have_text("H#")
    page.route("**/api/search*", lambda route: route.abort())
    page.fill("#query", ELISE)
    expect(page.locator("#advice")).to_contain_text("is still running")


def test_nothing_overflows_a_phone(page, collection):
    page.set_viewport_size({"width": 340, "height": 700})
    for query in ("", ELISE, collection.tunes[".mid"].query):
        first = visit(page, query)
        expect(
            first.locator(".picture svg").first if query else page.locator("#examples")
        ).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 340


def test_an_empty_store_says_how_to_fill_it(page, empty_address):
    page.goto(empty_address)
    expect(page.locator("#action")).to_contain_text("pcsearch add")


def test_the_token_is_asked_for_once(page, private_address):
    page.goto(f"{private_address}/?{urlencode({'q': ELISE})}")
    for token in ("open barley", "open sesame"):
        expect(page.get_by_role("alert")).to_have_count(int(token == "open sesame"))
        page.fill("#token", token)
        page.keyboard.press("Enter")
    expect(page.locator(".title").first).to_have_text("Für Elise")
    assert "sesame" not in page.url + str(page.context.cookies())
