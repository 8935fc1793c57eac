"""Writing a value into a table that a spreadsheet will open."""


def as_cell(value: object) -> object:
    if isinstance(value, bool):
        return "yes" if value else "no"
    # A spreadsheet would run such text as a formula.
    return (
        f"'{value}"
        if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r", "'"))
        else value
    )
