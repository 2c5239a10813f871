import pytest

from pcsearch.readers.files import bytes_to_text

WESTERN = "Für Elise|Hommage à Ravel|Où es-tu?|¿Qué será?|Canção|Grüße|È|España|© 1998|Don’t|«Été»"
TITLES = {
    "cp1252": WESTERN + "|„Gruß“ für Müller",
    "utf-8": WESTERN + "|荒城の月|Ария",
    "utf-16": "Für Elise|Air",
    "utf-32": "Air",
    "cp932": "荒城の月|さくら|Final Fantasy 月|エリーゼのために",
    "iso2022_jp": "さくら",
    "gbk": "茉莉花|二泉映月|梁山伯与祝英台",
    "cp1251": "Калинка|Вальс (piano version)|Очи чёрные",
    "koi8-r": "Подмосковные вечера",
    "euc_kr": "아리랑",
}


@pytest.mark.parametrize(
    "frame", ["{}", "file,title\n" + "a.mid,Sonata\n" * 30 + "b.mid,{},1\n"], ids=len
)
@pytest.mark.parametrize("encoding", TITLES)
def test_a_short_title_alone_or_among_other_text(encoding, frame):
    texts = [frame.format(title) for title in TITLES[encoding].split("|")]
    assert [bytes_to_text(text.encode(encoding)) for text in texts] == texts


@pytest.mark.parametrize(
    ("saved_as", "declared"),
    [("iso-8859-2", "ISO-8859-2"), ("utf-8", "iso-8859-2"), ("utf-8", "rot13")],
)
def test_a_declared_encoding_holds_unless_the_text_is_unicode(saved_as, declared):
    assert bytes_to_text("Dvořák śpi".encode(saved_as), declared) == "Dvořák śpi"
