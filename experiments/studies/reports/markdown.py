"""A generated table."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class MarkdownTable:
    """`table["dplc"]["Bins"]` is a cell's text, which the paper's prose quotes."""

    caption: str
    index_header: str
    rows: Mapping[str, Mapping[str, object]]

    def __getitem__(self, row: str) -> Mapping[str, object]:
        return self.rows[row]

    def __str__(self) -> str:
        names = list(dict.fromkeys(name for cells in self.rows.values() for name in cells))
        lines = [
            [self.index_header, *names],
            ["---", *["---:"] * len(names)],
            *([row, *(cells.get(name, "-") for name in names)] for row, cells in self.rows.items()),
        ]
        body = "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)
        return f"*{self.caption}*\n\n{body}"
