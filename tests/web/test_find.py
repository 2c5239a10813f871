import pcsearch


def test_occurrences_and_counts_come_by_pages(client, collection):
    with pcsearch.Index(collection.store) as index:
        expected = [[one.id, one.start] for one in index.find("E D C")]
    found, place = [], {}
    while place is not None:
        page = client.get("/api/find", params={"q": "E D C", "limit": 7} | place).json()
        found, place = found + [[o["id"], o["start"]] for o in page["occurrences"]], page["next"]
    assert len(found) > 7 and found == expected
    pieces = client.post("/api/count", json={"query": "E D C"}).json()["pieces"]
    assert sum(piece["occurrences"] for piece in pieces) == len(found)
    assert client.get("/api/count", params={"q": "E D C", "chance": "maybe"}).status_code == 400
    assert client.get("/api/find", params={"q": 'file:"a.mid"'}).status_code == 400
