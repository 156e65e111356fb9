"""Draws size against KL divergence as SVG, with a panel for each engine's formats."""

import math

WIDTH, HEIGHT, TOP, BOTTOM, LINE = 920, 440, 78, 392, 14
MOST = 0.6
SMALLEST, LARGEST = 40, 200
INK, SOFT, RULE = "#1f2328", "#656d76", "#e4e7eb"
COLOURS = {"Modelberth, calibrated": "#0b5cd5", "Modelberth, data-free": "#12886f", "Peer": "#b4570b"}


def kind(name):
    ours = "Modelberth, calibrated" if "calibrated" in name else "Modelberth, data-free"
    return ours if name.startswith("modelberth") else "Peer"


def text(x, y, words, colour=SOFT, anchor="start", more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}" text-anchor="{anchor}"{more}>{words}</text>'


def line(x1, y1, x2, y2, colour=RULE):
    return f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}"/>'


def marker(x, y, name):
    paint = f'fill="none" stroke="{COLOURS[name]}" stroke-width="1.6" r="6"'
    paint = paint if name == "Peer" else f'fill="{COLOURS[name]}" r="3.6"'
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" {paint}/>'


def panel(title, points, least, left, right):
    def height(divergence):
        return BOTTOM - (BOTTOM - TOP) * math.log(divergence / least) / math.log(MOST / least)

    def across(size):
        return left + (right - left) * (size - SMALLEST) / (LARGEST - SMALLEST)

    yield text(left, TOP - 12, title, INK, more=' font-weight="600"')
    for divergence in (it for it in (0.001, 0.003, 0.01, 0.03, 0.1, 0.3) if it > least):
        yield line(left, height(divergence), right, height(divergence))
        yield text(left - 6, height(divergence) + 4, divergence, anchor="end")
    yield line(left, BOTTOM, right, BOTTOM, SOFT)
    for size in range(SMALLEST, LARGEST + 1, 40):
        yield text(across(size), BOTTOM + 17, size, anchor="middle")
    yield text((left + right) / 2, BOTTOM + 36, "Size, MB", anchor="middle")

    lowest_label = {-1: 0, 1: 0}
    for name, size, divergence in sorted(points, key=lambda point: -point[2]):
        side = -1 if "q4_0" in name or size > 130 else 1
        x, y = across(size), height(divergence)
        label = lowest_label[side] = max(y, lowest_label[side] + LINE)
        colour = COLOURS[kind(name)]
        words = name.removeprefix("modelberth ").replace("llama-quantize ", "").replace("llm-compressor ", "")
        yield marker(x, y, kind(name))
        yield line(x + 7 * side, y, x + 20 * side, label, colour)
        yield text(x + 23 * side, label + 4, words, colour, "start" if side > 0 else "end")


def draw(points):
    """Takes each model's name, its size in MB and its divergence."""
    least = min(point[2] for point in points) / 1.5
    gguf = [point for point in points if " q4_" in point[0] or " q8_" in point[0]]
    others = [point for point in points if point not in gguf]
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" font-size="12"'
        ' font-family="system-ui, sans-serif">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        text(16, 26, "KL divergence on held-out chats (lower is better)", INK, more=' font-size="15"'),
    ]
    for x, name in zip((520, 690, 860), COLOURS):
        parts += [marker(x, 22, name), text(x + 11, 26, name, COLOURS[name])]
    parts += panel("For llama.cpp, beside llama-quantize", gguf, least, 56, 440)
    parts += panel("For vLLM, beside llm-compressor", others, least, 510, 900)
    return "\n".join(parts + ["</svg>\n"])
