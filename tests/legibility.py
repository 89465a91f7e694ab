"""What is wrong with a figure's text, as seen by a renderer and without the product's own check."""

import io
import itertools

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.text import Text


def faults_of(figure, dpi=300):
    drawn, usual = {}, Text.draw

    def draw(label, renderer):
        if label.get_visible() and label.get_text().strip() and isinstance(renderer, RendererAgg):
            drawn[label] = label.get_text(), label.get_window_extent(renderer).frozen()
        usual(label, renderer)

    Text.draw = draw
    try:
        figure.savefig(io.BytesIO(), format="raw", dpi=dpi)
    finally:
        Text.draw = usual
    width, height = figure.get_size_inches() * dpi
    faults = [f"small: {label.get_text()}" for label in drawn if label.get_fontsize() < 7]
    for text, box in drawn.values():
        if min(box.x0, box.y0, width - box.x1, height - box.y1) < 0:
            faults.append(f"cut off: {text}")
    for (one, box), (other, beside) in itertools.combinations(drawn.values(), 2):
        if box.overlaps(beside):
            faults.append(f"{one} overlaps {other}")
    return faults
