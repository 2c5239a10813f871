"""Every channel, and every published ranker."""

from __future__ import annotations

from collections.abc import Callable

from pcsearch.search.channel import Channel
from pcsearch.search.channels import family, harmony, melody, passage
from pcsearch.search.channels.heard.channel import HEARD
from pcsearch.search.channels.sung.channel import SUNG
from pcsearch.search.channels.sung.recordings import SUNG_HEARD
from pcsearch.search.matches import Ranking
from pcsearch.search.published import baselines, subsequences
from pcsearch.search.request import Request

CHANNELS: list[Channel] = [
    melody.MELODY,
    melody.GAPPED,
    HEARD,
    melody.TOP_LINE,
    family.FAMILY,
    SUNG,
    SUNG_HEARD,
    passage.EXCERPT,
    passage.PASSAGE,
    harmony.HARMONY,
]

PUBLISHED: dict[str, Callable[[Request], Ranking]] = {
    **dict.fromkeys(("lcs", "si", "sk", "sy", "sd"), subsequences.rank),
    "sbdg": baselines.rank_globally,
    "sbdl": baselines.rank_locally,
}
