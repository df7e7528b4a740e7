"""Writes a list as Python, briefly."""


def list_display(items: list[str]) -> str:
    """A list display, with long runs written as `[False] * 20`."""
    parts: list[str] = []
    loose: list[str] = []
    start = 0
    for end in range(1, len(items) + 1):
        if end < len(items) and items[end] == items[start]:
            continue
        if end - start > 5:
            parts += [f"[{', '.join(loose)}]"] * bool(loose) + [f"[{items[start]}] * {end - start}"]
            loose = []
        else:
            loose += items[start:end]
        start = end
    return " + ".join(parts + [f"[{', '.join(loose)}]"] * bool(loose or not parts))
