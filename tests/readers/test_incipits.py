"""Plaine & Easie, MARCXML and chant."""

import gzip

import pytest

from pcsearch.errors import ReadError
from pcsearch.readers import is_music, pae, read, sections


@pytest.fixture
def saved(tmp_path):
    def readings(name, text):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        assert is_music(tmp_path / name)
        return read(tmp_path / name)

    return readings


def pitches(readings):
    return [reading.notes.pitch.tolist() for reading in readings]


@pytest.mark.parametrize(
    ("second", "first"),
    [
        (";pe2%G-2@3/4|4/4$[bB] 2B/_/4_A", "$bB @3/4 2B+/B+/4BA"),
        ("2p^''D'AxF>/4_G", "''2D^'A^xF+/4''D^'A^xF'G"),
        ("2^CEG>8(6{_^DxFA>^EGB>})", "2C^E^G+8(6{C^E^GD^xF^AE^G^B})"),
        ("4Ay{6BC}r4DtpE", "4Aqq{6BC}r4(D)E"),
        ("%C:3 CDuEF", "%C-3 7.CDEF"),
        ("4AB/i/_", "4AB/AB+/B"),
    ],
)
def test_the_two_versions_of_plaine_and_easie_agree(second, first):
    assert pae.text_to_notes(second) == pae.text_to_notes(first)


def test_the_fields_of_a_record_come_in_any_order(saved):
    text = "@data:F\n@keysig:xF\n\n@clef:G-2\n@data:F\n@keysig:bB\n@timesig:3/4; nd\n@data:B"
    assert pitches(saved("a.pae", text)) == [[66], [65], [70]]
    assert pitches(saved("a.pae", '[{"data": "C"}, {"keysig": "bE", "data": "E"}]')) == [[60], [63]]


def record(number, *incipits, more=""):
    def field(tag, **subfields):
        parts = (
            f'<m:subfield code="{code}">{text}</m:subfield>' for code, text in subfields.items()
        )
        return f'<m:datafield tag="{tag}">{"".join(parts)}</m:datafield>'

    fields = "".join(field("031", **incipit) for incipit in incipits)
    fields += (
        field("100", a="Sample, A.,") + field("240", a="Airs") + field("852", a="D-B", c="Ms 1")
    )
    control = f'<m:controlfield tag="001">{number}</m:controlfield>'
    return f"<m:record>\n{control}{fields}{more}</m:record>\n"


def test_a_rism_export(saved):
    agency = '<m:controlfield tag="003">DE-633</m:controlfield>'
    aria = {"a": "1", "b": "2", "c": "1", "d": "Largo", "t": "Ombra", "n": "xF", "p": "4[F]G"}
    text = record(7, aria, {"t": "only words"}, {"p": "4H"}, more=agency)
    text += record(8, {"p": "C"}, more="<broken>") + record(9) + record(10, {"p": "2^CE&gt;"})
    first, last = saved("source.xml.gz", f"<m:collection>{text}{record(11, {'p': 'C'})[:-20]}")
    assert pitches([first, last]) == [[66, 67], [60, 64]]
    assert first.metadata == {
        **{"title": "Airs", "other_titles": "Ombra", "composer": "Sample, A.", "kind": "score"},
        **{"movement": "Largo", "incipit": "1.2.1", "library": "D-B", "shelfmark": "Ms 1"},
        **{"record": "7", "link": "https://rism.online/sources/7"},
    }
    assert "link" not in last.metadata
    for fault, cause in zip(
        first.faults, ("1 (record '7'): 'H'", "3: The record is not", "9"), strict=True
    ):
        assert f"Line {cause}" in fault


def test_marc_with_no_incipit_says_so(saved):
    with pytest.raises(ReadError, match="field 031"):
        saved("a.xml", record(1))


@pytest.mark.parametrize(
    ("name", "entry"),
    [
        ("a.xml", f"<record><metadata>{record(1, {'p': 'CD'}, {'p': 'H'})}</metadata></record>"),
        ("a.pae", "CD\r\nH\r\n"),
        ("a.pae", "@clef:G-2\n@data:CD\n@keysig:xC\n\n@clef:G-2\n@data:H\n\n"),
    ],
    ids=["marc", "lines", "records"],
)
def test_sections_change_nothing(saved, monkeypatch, name, entry):
    whole = saved(name, entry * 30)
    assert len(whole) == len(whole[0].faults) == 30
    monkeypatch.setattr(sections, "SECTION_CHARACTERS", {"marc": 101, "pae": 17})
    assert saved(name, entry * 30) == whole


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("(c3) a(h) (f3) b(h) (z0::c4) c(j)", [72, 65, 72]),
        ("(c4) a(ixi)b(i) c(i) d(ixi,i) e(g#giyi)", [70, 70, 71, 70, 71, 68, 71]),
        ("(cb3) a(g) b(gyg) c(g)", [70, 71, 70]),
        (
            "(c4) a(fvv-gwHF0.[alt:bad]h+) %(a)\n<v>(</v>b(@[fg]gsss)",
            [65, 65, 67, 69, 65, 65, 67, 67, 67, 67],
        ),
    ],
)
def test_gabc(saved, body, expected):
    (reading,) = saved("a.gabc", f"name: Ave; % hail\noffice-part:Hymnus;\n%%\n{body}")
    assert reading.notes.pitch.tolist() == expected
    assert reading.metadata == {"title": "Ave", "genre": "Hymnus", "kind": "score"}


def test_gabc_with_old_neumes_or_no_clef(saved):
    assert pitches(saved("a.txt", "nabc-lines:1;\n%%\n(c4) a(f|vihg|g|ta)")) == [[65, 67]]
    with pytest.raises(ReadError, match="before any clef"):
        saved("a.gabc", "%%\na(f)")


def test_volpiano(saved):
    first, second = saved("a.txt", "Ave\n1---9a--ij-J---j--Ij---3\n\n1--wef7--6------6--k---4")
    assert pitches([first, second]) == [[55, 57, 70, 70, 70, 71], [63, 65, 72]]
    assert (first.metadata["title"], second.metadata["title"]) == ("Ave", "a (2)")
    (row,) = saved("a.csv", "Chants\n\nincipit;Cantus ID;volpiano\nAve;1;NA\nSalve;2;1---fg---4\n")
    assert row.metadata == {"title": "Salve", "cantus_id": "2", "kind": "score"}
