"""Browsing, a piece's page, correcting it, and following a folder."""

import re
import shutil

import httpx
import pytest
from arrangements import hymn, progression
from playwright.sync_api import expect

import pcsearch
from pcsearch.cli import main
from pcsearch.demo import TUNES
from pcsearch.web import following
from pcsearch.web.examples import find_examples
from pcsearch.web.routes import collection as listing
from tests.web.driving import ELISE, LISTEN, until, visit
from tools.support.servers import serving


@pytest.fixture
def own_store(collection, tmp_path):
    return shutil.copytree(collection.store, tmp_path / "own.pcs")


def test_a_list_has_no_end_and_can_be_sorted_and_gone_back_to(page, client, monkeypatch):
    monkeypatch.setattr(listing, "PAGE", 7)
    total = client.get("/api/status").json()["pieces"]
    visit(page)
    page.get_by_role("link", name="Browse").click()
    rows = page.locator("#rows a")
    until(page, f"scrollBy(0, 9999), document.querySelectorAll('#rows a').length === {total}")
    assert len(set(rows.evaluate_all("(rows) => rows.map((row) => row.href)"))) == total
    last = rows.last.locator(".name").inner_text()
    rows.last.click()
    expect(page.locator("#piece-title")).to_have_text(last)
    page.go_back()
    expect(rows.last).to_be_focused()
    page.check("#backwards")
    expect(rows.first.locator(".name")).to_have_text(last)
    page.select_option("#by", "composer")
    page.locator("#rows a", has_text="Beethoven").click()
    page.reload()
    expect(page.locator("#browse-title")).to_have_text("Ludwig van Beethoven")
    expect(rows.first).to_contain_text("Für Elise")


def test_a_piece_plays_on_from_the_match_and_a_passage_can_be_searched(page, collection):
    tune = collection.tunes[".flac"]
    page.add_init_script(LISTEN)
    visit(page, tune.query).locator(".title a").click()
    expect(page.locator("#path")).to_have_text(str(tune.path))
    expect(page.locator("#correct")).to_be_hidden()
    page.locator("#piece-play").press("Enter")
    assert until(page, "window.began") == pytest.approx(6, abs=0.05)
    until(page, "document.querySelector('#position').value > 6.1")
    page.keyboard.press("Escape")
    roll = page.locator("#sheet .roll").first.bounding_box()
    page.mouse.move(roll["x"] + roll["width"] * 0.21, roll["y"] + 50)
    page.mouse.down()
    page.mouse.move(roll["x"] + roll["width"] * 0.61, roll["y"] + 50)
    page.mouse.up()
    page.click("#search-passage")
    expect(page.locator("#query")).to_have_value(
        re.compile(rf"like:{tune.id} time=[34]\.\d+\.\.\d")
    )


def test_a_score_is_followed_and_marked_by_keyboard(page):
    visit(page, ELISE).locator(".title a").press("Enter")
    expect(page.locator("#piece-title")).to_be_focused()
    expect(page.locator("#sheet .sounding")).to_have_count(1)
    page.locator("#mark-start").press("Enter")
    for _ in range(2):
        page.locator("#position").press("ArrowRight")
    page.locator("#mark-end").press("Enter")
    expect(page.locator("#selected")).to_have_text("0:00 to 0:02")
    expect(page.locator("#sheet .matched").first).to_be_visible()
    page.locator("#themes a").first.press("Enter")
    expect(page.locator(".title").first).to_have_text("Für Elise")
    page.goto("/?piece=9999")
    expect(page.locator("#piece-about")).to_contain_text("no piece 9999")


def test_fields_are_corrected_and_put_back(page, serve, own_store, collection):
    piece = collection.tunes[".mid"].id
    with serve(own_store, writable=True) as address, pcsearch.Index(own_store) as index:
        page.goto(f"{address}/?piece={piece}")
        page.click("#correct")
        assert page.locator("main img, #piece b").count() == 0
        page.fill("[data-field=title]", "Air")
        page.fill("#new-field", "year")
        page.locator("#new-value").press_sequentially("soon\n")
        expect(page.locator("#saved")).to_contain_text("not a year")
        page.fill("#new-value", "1731")
        page.keyboard.press("Enter")
        expect(page.locator("#piece-title")).to_have_text("Air")
        assert index.piece(piece).source["edits"] == {"title": "Air", "year": 1731}
        page.click("#unsave")
        expect(page.locator("#piece-title")).to_have_text(collection.markup)


def test_writing_needs_leave_and_undo_reverses_only_its_own(client, serve, own_store):
    edit = {"fields": {"title": "Air"}}
    for route in ("edit", "undo", "accept"):
        assert client.post(f"/api/pieces/1/{route}", json=edit).status_code == 403
    with (
        serve(own_store, writable=True) as address,
        httpx.Client(base_url=f"{address}/api/pieces/1", trust_env=False, timeout=60) as own,
        pcsearch.Index(own_store) as index,
    ):
        assert own.post("/edit?run=earlier", json=edit).status_code == 409
        assert own.post("/edit", json=edit).json()["title"] == "Air"
        index.edit(2, {"title": "Another"})
        assert own.post("/undo").status_code == 400
        own.post("/edit", json=edit)
        assert own.post("/undo").status_code == 400
        assert [index.piece(k).title for k in (1, 2)] == ["Air", "Another"]


def test_a_name_is_reviewed_by_ear_and_kept(page, serve, tmp_path):
    page.add_init_script(LISTEN)
    with pcsearch.Index(tmp_path / "tapes.pcs", create=True) as index:
        works = [hymn(progression(seed)) for seed in range(4)]
        for number, notes in enumerate(works):
            index.add_notes(notes, title=f"Study {number}", metadata={"composer": "Czerny"})
        tape = index.add_notes(works[2], title="Track 01")
        with serve(index.path, writable=True) as address:
            page.goto(f"{address}/?piece={tape.id}")
            page.click("#identify")
            expect(page.locator("#tracks")).to_contain_text("Czerny: Study 2")
            page.get_by_text("Hear that piece").click()
            until(page, "struck.length")
            page.get_by_label("Right").check()
            page.click("#accept")
            expect(page.locator("#piece-title")).to_have_text("Study 2")


def test_a_folder_is_added_and_followed(page, serve, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "PAUSE_SECONDS", 0.1)
    (folder := tmp_path / "music").mkdir()
    (folder / "broken.mid").write_bytes(b"junk")
    with (
        pcsearch.Index(tmp_path / "new.pcs", create=True) as index,
        following.Follower(index, [folder]) as follower,
        serve(index.path, follower=follower) as address,
    ):
        page.goto(f"{address}/?q={ELISE.replace('#', '%23')}")
        expect(page.locator("#advice")).to_contain_text("in the folder")
        expect(page.locator("#problem-list")).to_contain_text("broken.mid")
        shutil.copy(TUNES, folder)
        expect(page.locator(".title").first).to_have_text("Für Elise")
        (folder / TUNES.name).rename(folder / "moved.abc")
        expect(page.locator(".hit .file").first).to_have_text("moved.abc")


def test_one_command_makes_the_store_and_serves_it(page, tmp_path):
    (folder := tmp_path / "music").mkdir()
    (folder / "air.abc").write_text("X:1\nT:Air\nK:C\nCDEF GABc|")
    with serving(tmp_path / "made.pcs", "web", str(folder)) as address:
        page.goto(f"{address}?browse=title")
        page.locator("#rows a", has_text="Air").click()
        expect(page.locator("#correct")).to_be_visible()


def test_a_mistyped_folder_makes_no_store(tmp_path, capsys):
    assert main(["web", str(tmp_path / "nowhere"), "--store", str(tmp_path / "no.pcs")])
    assert "no such file or folder" in capsys.readouterr().err
    assert not (tmp_path / "no.pcs").exists()


def test_examples_find_pieces_of_the_collection(collection):
    with pcsearch.Index(collection.store) as index:
        *tunes, listed = find_examples(index)
        assert len(tunes) == 4
        assert all(index.search(it.query)[0].title == it.about for it in tunes)
        assert index.search(listed.query).ties > 1
