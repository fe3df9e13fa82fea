"""LaTeX tables in which all text is literal."""

from typing import Any

import pandas as pd

from binwright.console.output import escape_control_characters

_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    # Braces prevent ligatures such as "--", and stop `\\` from taking "[" or "*" as an argument.
    | {character: f"{{{character}}}" for character in "[]*-"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def format_latex_table(frame: pd.DataFrame, caption: str | None = None) -> str:
    r"""Format a frame, without its index, as a table for the `booktabs` package.

    Parameters
    ----------
    frame : pandas.DataFrame
        Any frame. Text is escaped, and floats have three significant digits.
    caption : str, optional
        With a caption, the `tabular` is wrapped in a `table` environment.

    Returns
    -------
    str

    Examples
    --------
    >>> print(format_latex_table(pd.DataFrame({"method": ["my_lp"], "gap": [0.01234]})), end="")
    \begin{tabular}{lr}
    \toprule
    method & gap \\
    \midrule
    my\_lp & $0.0123$ \\
    \bottomrule
    \end{tabular}
    """
    alignment = "".join("r" if pd.api.types.is_numeric_dtype(t) else "l" for t in frame.dtypes)
    header, *rows = (
        " & ".join(map(_format_cell, cells)) + r" \\"
        for cells in (frame.columns, *frame.itertuples(index=False))
    )
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *rows]
    lines += [r"\bottomrule", r"\end{tabular}"]
    if caption is not None:
        opening = r"\begin{table}", r"\centering", rf"\caption{{{_format_cell(caption)}}}"
        lines = [*opening, *lines, r"\end{table}"]
    return "\n".join(lines) + "\n"


def _format_cell(value: Any) -> str:
    if pd.isna(value) is True:
        return "--"
    if not isinstance(value, float):
        return escape_control_characters(value).translate(_ESCAPES)
    mantissa, _, exponent = f"{value:z.3g}".replace("inf", r"\infty").partition("e")
    return rf"${mantissa} \times 10^{{{int(exponent)}}}$" if exponent else f"${mantissa}$"
