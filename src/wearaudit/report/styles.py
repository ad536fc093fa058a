"""What all the charts share: their colours and markers, and how they enter a page."""

import base64

# Markers have Matplotlib's names.
STYLES = (("#1f4e8c", "o"), ("#c2571a", "s"), ("#2d7d5a", "^"), ("#7b4b9e", "D"), ("#6b6b6b", "v"))
CHANCE, LIMIT = "#555", "#a4262c"


def svg_url(svg: bytes) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
