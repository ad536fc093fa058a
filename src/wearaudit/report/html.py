"""Results as one HTML file that needs no network."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from wearaudit.data.protection import Judgement, ProtectionResults
from wearaudit.data.results import Results
from wearaudit.data.utility import Utility
from wearaudit.report import audit_words, curve_chart, protection_words, utility_words, words
from wearaudit.report.styles import svg_url


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("wearaudit.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = words.percent
    return environment


def render(results: Results | Judgement) -> str:
    return _render_audit(results) if isinstance(results, Results) else _render_release(results)


def _release_environment() -> Environment:
    # Matplotlib is slow to import, and an audit does without it.
    from wearaudit.report import utility_charts

    environment = _environment()
    environment.globals.update(utility_words=utility_words, utility_charts=utility_charts)
    return environment


def _render_release(results: Judgement) -> str:
    from wearaudit.report.charts import frontier_chart

    frontier, utility = None, results.utility
    if isinstance(results, ProtectionResults):
        frontier = frontier_chart(results)
        utility = utility or Utility(results.chosen.analyses)
    template = _release_environment().get_template("release.html")
    return template.render(r=results, words=words, told=protection_words, frontier=frontier, utility=utility)


def _render_audit(results: Results) -> str:
    environment, charts = _environment(), {}
    for against in dict.fromkeys(curve.against for curve in results.curves):
        if curves := [
            curve for curve in results.curves if curve.against == against and len(curve.points) > 1
        ]:
            chart = curve_chart.lay_out(curves, results.verdict.max_risk)
            svg = environment.get_template("curves.svg").render(chart=chart, at=curve_chart)
            charts[against] = svg_url(svg.encode()), curves
    return environment.get_template("report.html").render(
        r=results, words=words, told=audit_words, charts=charts
    )
