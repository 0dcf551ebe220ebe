from itertools import pairwise

from pleached.report.charts.model import Dots, Label, Line
from pleached.report.interactions.figures import legible, network_chart


def group(members, effect=0.1):
    return {
        "features": list(members),
        "order": len(members),
        "effect": effect,
        "explained_by_scale": False,
    }


def test_links_end_at_their_members_and_the_stronger_is_thicker():
    marks = network_chart([group("ab", 0.3), group("bcd", 0.05)]).notes
    nodes = {
        (dot.xs[0], dot.ys[0]): label.text
        for dot, label in pairwise(marks)
        if isinstance(dot, Dots) and isinstance(label, Label)
    }
    links = {
        "".join(nodes.get((line.xs[end], line.ys[end]), "*") for end in (0, -1)): line.width
        for line in marks
        if isinstance(line, Line)
    }
    assert links.keys() - {"**"} == {"ab", "*b", "*c", "*d"}
    assert links["ab"] > links["*b"]


def test_only_as_many_groups_are_shown_as_can_be_read():
    groups = [group([2 * n, 2 * n + 1]) for n in range(100)]
    assert legible(groups) == groups[:10]
