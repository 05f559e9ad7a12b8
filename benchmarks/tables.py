"""Markdown tables that also read well in a terminal."""


def print_table(title: str, rows: list[dict[str, str]]) -> None:
    """The first column is text, and the others are figures."""
    widths = {key: max(4, len(key), *(len(row[key]) for row in rows)) for key in rows[0]}
    label, *figures = widths
    header = {key: key for key in widths}
    rule = {key: "-" * (n - 1) + ("-" if key == label else ":") for key, n in widths.items()}
    print(f"\n### {title}\n")
    for row in header, rule, *rows:
        cells = [row[label].ljust(widths[label]), *(row[k].rjust(widths[k]) for k in figures)]
        print(f"| {' | '.join(cells)} |", flush=True)
