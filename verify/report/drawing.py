"""Plots as images in a page. Those of a long report are drawn on the other cores, while this one typesets."""

import re
from collections.abc import Callable
from contextvars import ContextVar

from markupsafe import Markup

from verify.exhibits.model import Plot
from verify.processes.pool import worker_pool
from verify.report.pictures import embedded, view_box

MOST_WORKERS = 3  # with more, the typesetting is what is waited for

_PLACE = re.compile(r"<!--plot (\d+)-->")  # users' text cannot match, as it is escaped
_elsewhere: ContextVar[Callable[[Plot], Markup] | None] = ContextVar("elsewhere", default=None)


def plot_image(plot: Plot) -> Markup:
    return (_elsewhere.get() or _drawn)(plot)


def with_plots_aside(render: Callable[[], dict[str, str]]) -> dict[str, str]:
    """The same pages as `render` gives."""
    from joblib import cpu_count

    if cpu_count() == 1:
        return render()
    with worker_pool(min(cpu_count() - 1, MOST_WORKERS)) as pool:
        images = []

        def order(plot: Plot) -> Markup:
            images.append(pool.submit(_drawn, plot))
            return Markup("<!--plot {}-->").format(len(images) - 1)

        token = _elsewhere.set(order)
        try:
            pages = render()
        finally:
            _elsewhere.reset(token)
        return {name: _PLACE.sub(lambda at: images[int(at[1])].result(), page) for name, page in pages.items()}


def _drawn(plot: Plot) -> Markup:
    from verify.report.plots import plot_svg  # Matplotlib takes a second to load, and many pages have no plot

    svg = plot_svg(plot)
    image = Markup('<img alt="{}: {} against {}" width="{:.0f}" height="{:.0f}" src="{}">')
    return image.format(plot.title, plot.y_label, plot.x_label, *view_box(svg)[2:], embedded(svg))
