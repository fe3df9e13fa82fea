"""Figure output, in the image format that the file suffix selects."""

from pathlib import Path
from typing import TYPE_CHECKING

from binwright.base.errors import BinwrightError
from binwright.files.writing.atomic import write_atomically

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def write_figure(figure: Figure, path: Path | str, dpi: int | None = None) -> None:
    """Write `figure` atomically. Without `dpi`, matplotlib's setting applies."""
    image_format = Path(path).suffix[1:].lower()
    if image_format not in figure.canvas.get_supported_filetypes():
        raise BinwrightError(
            f"cannot write {path}: expected an image suffix such as .png, .svg or .pdf"
        )
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path, format=image_format, dpi=dpi)
