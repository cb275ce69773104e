"""Read pictures back, as a person would: by the labels on their axes."""

import base64
import gzip
import json
import re
from xml.etree import ElementTree

import numpy as np


def elements(markup, name):
    return ElementTree.fromstring(f"<g>{markup}</g>").iter(name)


def numbers(text):
    return np.array(re.findall(r"-?[\d.]+", text), float)


def in_units(picture, pixels):
    """Return the values at some [point, (x, y)]."""
    labels = [
        own for own in elements(picture.body, "text") if re.fullmatch(r"[-\d.,]+", own.text or "")
    ]
    columns = []
    for axis, anchor, drop, own in zip("xy", ("middle", "end"), (0, 4), pixels.T, strict=True):
        ticks = [label for label in labels if label.get("text-anchor") == anchor]
        places = [float(tick.get(axis)) - drop for tick in ticks]
        values = [float(tick.text.replace(",", "")) for tick in ticks]
        columns.append(np.polyval(np.polyfit(places, values, 1), own))
    return np.column_stack(columns)


def charted(picture, width="1.4"):
    """Return the points of each line of a width."""
    paths = [own for own in elements(picture.body, "path") if own.get("stroke-width") == width]
    return [in_units(picture, numbers(own.get("d")).reshape(-1, 2)) for own in paths]


def films(page):
    packed = re.findall(r'data-film="([^"]+)"', page)
    return [json.loads(gzip.decompress(base64.b64decode(own))) for own in packed]
