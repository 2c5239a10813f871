"""Ordinary errands in the page: typing, taking back, going back, and outlasting the server."""

import re
from urllib.parse import urlencode, urlsplit

import pytest
from playwright.sync_api import expect

import pcsearch
from tests.web.driving import ELISE, LISTEN, until, visit

JOY = "E E F G G F E D C C D E"
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
MIDI = """
window.keys = { name: "Keys" };
navigator.requestMIDIAccess = async () => ({ inputs: new Map([[1, keys]]) });
window.play = (...played) => played.forEach(([pitch, timeStamp]) =>
  [90, 0].forEach((velocity) => keys.onmidimessage({ data: [0x90, pitch, velocity], timeStamp })));
"""


def test_letters_go_to_the_box_unless_the_piano_has_the_focus(page):
    visit(page)
    box = page.locator("#query")
    page.keyboard.type("E D# E")
    expect(box).to_have_value("E D# E")
    page.click("#clear")
    page.keyboard.type("G A")
    expect(box).to_have_value("G A")
    page.click("#headline")
    page.keyboard.type("bD")
    expect(box).to_have_value("G AbD")


def test_taking_back_takes_one_note_and_leaves_the_focus(page):
    visit(page, 'solfege:"do re mi" kind:score')
    box = page.locator("#query")
    page.click("#undo")
    expect(box).to_have_value('solfege:"do re" kind:score')
    page.go_back()
    expect(box).to_have_value('solfege:"do re mi" kind:score')
    box.fill("C,D,E,F")
    page.click("#undo")
    expect(box).to_have_value("C,D,E")
    page.keyboard.type(" G A")
    expect(box).to_have_value("C,D,E G A")


def test_rhythm_outlasts_slips_and_edits(page):
    page.add_init_script(MIDI)
    visit(page)
    box = page.locator("#query")
    page.click("#midi")
    expect(page.locator("#notice")).to_have_text("Play on Keys.")
    page.evaluate("play([60, 0], [62, 600], [63, 1200])")
    page.click("#undo")
    expect(box).to_have_value("C4:1 D4")
    page.evaluate("play([64, 2400], [65, 3000])")
    expect(box).to_have_value("C4:1 D4 E4:1 F4")
    box.fill("C4:1 D4 E4:1 G4 id:1..99")
    page.uncheck("#rhythm")
    expect(box).to_have_value("C4 D4 E4 G4 id:1..99")
    with page.expect_request(lambda r: "/search" in r.url and "C4 D#4 E4 G4" in r.post_data):
        box.fill("C4 D#4 E4 G4 id:1..99")
    page.check("#rhythm")
    expect(box).to_have_value("C4:1 D#4 E4:1 G4 id:1..99")


def test_each_search_can_be_gone_back_to_and_reloaded(page):
    title = visit(page).locator(".title")
    page.keyboard.type(ELISE)
    expect(title).to_have_text("Für Elise")
    page.locator("#query").select_text()
    page.keyboard.type(f"{JOY}\n")
    page.reload()
    expect(title).to_have_text("Ode to Joy")
    page.go_back()
    expect(page.locator("#query")).to_have_value(ELISE)
    expect(title).to_have_text("Für Elise")


def test_typing_beside_a_file(page):
    held = []
    page.route("**/api/read*", lambda route: held.append(route))
    title = visit(page).locator(".title")
    tune = {"name": "tune.abc", "mimeType": "text/plain", "buffer": b"X:1\nK:C\ne^de^deB=dcA"}
    with page.expect_request("**/api/read*"):
        page.set_input_files("#file", tune)
    page.locator("#query").press_sequentially("kind:score")
    notes = {"pitch": [76, 75, 76, 75, 76, 71, 74, 72, 69], "onset": [k / 4 for k in range(9)]}
    held.pop().fulfill(json=notes | {"duration": [0.25] * 9})
    expect(page.locator("#source-name")).to_have_text("tune.abc")
    expect(page.locator("#query")).to_have_value("kind:score")
    expect(title).to_have_text("Für Elise")
    page.fill("#query", JOY)
    page.locator("#action").get_by_text("Remove the file").click()
    expect(title).to_have_text("Ode to Joy")
    page.set_input_files("#file", tune)
    page.click("[data-pitch='60']")
    expect(page.locator("#notice")).to_have_text("Stopped reading tune.abc.")


def test_played_notes_replace_another_notation(page):
    visit(page, "do re mi kind:score")
    page.uncheck("#rhythm")
    for pitch in (60, 62):
        page.click(f"[data-pitch='{pitch}']", delay=60)
    expect(page.locator("#query")).to_have_value("kind:score C4 D4")


def test_a_long_tune_keeps_its_clef_and_sharps_in_view(page):
    visit(page, "F# G A " * 10)
    expect(page.locator("#stave .accid use")).to_have_count(10)
    assert page.evaluate("document.querySelector('#stave').scrollLeft") > 100
    clef, stave = (page.locator(part).bounding_box() for part in ("#clef .clef", "#stave"))
    assert stave["x"] <= clef["x"] < stave["x"] + 30


def test_words_are_searched_and_the_reading_is_told(page):
    first = visit(page, "fur elise")
    expect(first.locator(".title")).to_have_text("Für Elise")
    expect(page.locator("#reading")).to_contain_text('words "fur elise"')
    expect(first.locator(".key")).to_be_empty()
    page.fill("#query", "elise xylophone")
    expect(page.locator("#headline")).to_have_text("No piece fits the words")
    page.fill("#query", "kind:score")
    expect(page.locator(".hit")).to_have_count(10)
    page.click("#more")
    expect(page.locator(".hit").nth(10).locator(".play")).to_be_focused()


def test_the_token_form_may_be_sent_twice(page, private_address):
    other = page.context.new_page()
    for tab in (page, other):
        tab.goto(f"{private_address}/?{urlencode({'q': ELISE})}")
    for tab in (page, other):
        tab.fill("#token", "open sesame")
        tab.get_by_role("button", name="Open").click()
        expect(tab.locator(".title").first).to_have_text("Für Elise")


def test_the_focus_is_kept_and_can_be_seen(page):
    page.emulate_media(color_scheme="dark")
    first = visit(page, ELISE)
    outline = "(node) => getComputedStyle(node).outlineColor"
    page.keyboard.press("Escape")
    key = page.locator(".white:focus-visible")
    assert key.evaluate(outline) == "rgb(157, 58, 38)"
    expect(first.locator(".engraving")).to_be_visible()
    first.locator(".picture").focus()
    expect(first.locator(".picture")).to_have_css("mask-image", "none")
    first.locator(".like").press("Enter")
    expect(page.locator("#query")).to_be_focused()
    page.locator("#clear").press("Enter")
    expect(page.locator("#query")).to_be_focused()
    page.emulate_media(forced_colors="active")
    colour = "(node) => getComputedStyle(node).backgroundColor"
    white, black = (page.locator(f".piano .{name}").first for name in ("white", "black"))
    assert white.evaluate(colour) != black.evaluate(colour)


@pytest.mark.parametrize("page", [PHONE], indirect=True)
def test_a_phone_has_wide_keys_that_a_scroll_does_not_play(page):
    visit(page, "kind:score")
    black = page.locator(".piano .black").first.bounding_box()
    assert black["width"] >= 30
    touch = page.context.new_cdp_session(page)
    x, y = black["x"] + 10, black["y"] + 40
    for kind, up in [("Start", 0), ("Move", 40), ("Move", 90), ("End", None)]:
        points = [] if up is None else [{"x": x, "y": y - up}]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    page.tap("[data-pitch='64']")
    expect(page.locator("#query")).to_have_value("kind:score E4")
    title = page.locator(".title").first
    title.evaluate("(node) => (node.textContent = 'A long title '.repeat(20))")
    assert title.evaluate("(node) => node.scrollHeight <= node.clientHeight + 2")


def test_the_page_outlasts_its_server(page, serve, collection, tmp_path):
    with pcsearch.Index(tmp_path / "other.pcs", create=True) as other:
        other.add_notes(pcsearch.Notes.of([64, 63, 64, 63, 64, 59, 62, 60, 57]), title="Another")
    title = page.locator(".title").first
    page.add_init_script(LISTEN)
    with serve(collection.store) as address:
        page.goto(f"{address}/?{urlencode({'q': JOY})}")
        expect(title).to_have_text("Ode to Joy")
    page.fill("#query", ELISE)
    expect(page.locator("#offline")).to_be_visible()
    port = urlsplit(address).port
    with serve(collection.store, port=port):
        expect(title).to_have_text("Für Elise")
        expect(page.locator(".hit .engraving").first).to_be_visible()
        expect(page.locator("#stave .note")).to_have_count(9)
        expect(page.locator("#offline")).to_be_hidden()
        held = []
        page.route("**/api/status*", lambda route: held.append(route))
        while not held:
            page.wait_for_timeout(100)
    with serve(other.path, port=port):
        page.locator(".play").first.click()
        expect(page.locator(".trouble").first).to_contain_text(re.compile("restarted|not answer"))
        assert page.evaluate("struck") == []
        page.unroute("**/api/status*")
        expect(title).to_have_text("Another")
        expect(page.locator("#collection")).to_contain_text("1 piece ")
        assert until(page, "document.querySelector('.hit .roll .matched') !== null")
