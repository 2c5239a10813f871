"""Tables of measurements, for the terminal and the manual."""

import re
from pathlib import Path


def rows_to_table(rows: list[list[object]]) -> str:
    head, *rest = rows
    return "\n".join(
        f"| {' | '.join(map(str, row))} |" for row in (head, ["---"] * len(head), *rest)
    )


def write_table(page: Path, name: str, rows: list[list[object]]) -> None:
    """Replace what stands between the page's markers `<!-- name -->` and `<!-- end -->`."""
    markers = f"(?s)(<!-- {name} -->).*?(<!-- end -->)"
    text = re.sub(markers, f"\\1\n{rows_to_table(rows)}\n\n\\2", page.read_text("utf-8"))
    page.write_text(text, "utf-8", newline="\n")
