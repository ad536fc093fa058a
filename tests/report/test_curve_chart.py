import base64
import re
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pytest

from wearaudit.data.results import Curve, Point
from wearaudit.report.curve_chart import BOTTOM, TOP, WIDTH, lay_out


def curve(label="knn, halves"):
    rates = {1: 0, 2: 0.1, 10: 0.5, 99: 0.75, 100: 1}
    points = (
        Point(at=at, people=10, targets=10, chance=0.1, rate=rate, low=rate / 2, high=1)
        for at, rate in rates.items()
    )
    return Curve("days", label, tuple(points))


def test_rates_lie_on_a_straight_axis_and_days_on_a_logarithmic_one():
    chart = lay_out([curve()], max_risk=0.5)
    rates, chance, limit = chart.lines
    (left, bottom), (_, tenth), (middle, half), _, (right, top) = rates.places
    assert (bottom, half, top) == (BOTTOM, (BOTTOM + TOP) / 2, TOP)
    assert middle == pytest.approx((left + right) / 2, abs=0.1)
    assert {y for _, y in chance.places} == {tenth}
    assert {y for _, y in limit.places} == {half}
    assert [label for _, label in chart.x_ticks] == ["100", "10", "2", "1"]  # 99 has no room


@pytest.mark.parametrize("label", ["knn", "an-attack-with-a-long-name, halves"])
def test_the_key_to_many_curves_stays_above_the_axes(label):
    key = lay_out([curve(label)] * 12, max_risk=0.09).key
    assert len(set(key)) == 14
    assert all(x + 4 * len(label) < WIDTH and y < 0 for x, y in key)


def test_a_label_is_shown_as_text(simulated_audit):
    label = "<b> & {{ 7*7 }}"
    page = replace(simulated_audit, curves=(curve(label),)).to_html()
    svg = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', page)[1]))
    assert label in svg.itertext()


def test_an_audits_report_does_not_wait_for_matplotlib(simulated_audit, tmp_path):
    simulated_audit.save(tmp_path)
    script = (
        "import sys, wearaudit; wearaudit.load(sys.argv[1]).to_html(); sys.exit('matplotlib' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "results.json"]).returncode == 0
