"""The `binwright methods` command."""

from binwright.console.output import print_frame


def methods() -> None:
    """List the methods that --method takes."""
    from binwright.fitting import column as fitting

    table = fitting.methods()
    abbreviations = {"numerical, categorical": "both", "binary, continuous, multiclass": "all"}
    print_frame(table.replace({"kinds": abbreviations, "targets": abbreviations}))
