import matplotlib
from markupsafe import escape

from verify.evidence import Plot, Series
from verify.report.drawing import plot_image, with_plots_aside

PLOTS = [Plot(f"Power <{n}>", "x", "y", (Series("curve", (1, 2, 3), (1, 2**n, 3**n)),)) for n in (1, 2, 3)]


def pages():
    first, second, third = map(plot_image, PLOTS)
    return {"a.html": str(second + escape("<!--plot 0-->") + first), "b.html": "none", "c.html": str(third)}


def test_plots_drawn_on_other_cores_give_the_same_pages(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 3)
    aside = with_plots_aside(pages)
    assert aside == pages()
    assert [page.count("<img") for page in aside.values()] == [2, 0, 1]


def test_a_users_matplotlib_settings_change_nothing():
    plain = plot_image(PLOTS[0])
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black", "savefig.bbox": "tight"}):
        assert plot_image(PLOTS[0]) == plain
        assert matplotlib.rcParams["text.usetex"]
