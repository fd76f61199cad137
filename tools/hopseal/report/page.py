# SPDX-License-Identifier: Apache-2.0
"""Fills the template. Jinja2 escapes every value, so a node's name stays text."""

from pathlib import Path

import jinja2

from hopseal import display
from hopseal.report import delivery, floorplan, links, outages, tree
from hopseal.sim import figures
from hopseal.sim.runner import REPORT_HTML, Result
from hopseal.units import SECOND

_CAUSES = {
    "listen": "listening",
    "send": "sending",
    "crypto": "curve arithmetic",
    "cpu": "other computing",
    "sleep": "sleep",
}


def write_report(result: Result, out_dir: Path) -> Path:
    """Write the report of the run whose files are in `out_dir`, beside them."""
    path = out_dir / REPORT_HTML
    # A file name need not be valid UTF-8, and the title is one.
    path.write_text(_render(result, out_dir), "utf-8", "replace")
    return path


def _render(result: Result, out_dir: Path) -> str:
    run, summary, values = result.run, result.summary, result.run.scenario.values
    placed = all(node.at for node in run.scenario.nodes)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hopseal", "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "si": display.si,
        "duration": display.duration,
        "some": display.some,
    }
    return environment.get_template("report.html.jinja").render(
        title=run.scenario.path.stem,
        description=values.description,
        seconds=values.duration / SECOND,
        figures=figures,
        summary=summary,
        plan=floorplan.draw(run, summary) if placed else None,
        tree=None if placed else tree.draw(summary),
        bars=outages.bars(run, result.fates),
        bar_columns=outages.COLUMNS,
        plan_width=floorplan.WIDTH,
        history=links.LinkHistory(run, out_dir),
        power_range=links.POWER_DBM,
        margin_range=links.MARGIN_DB,
        delivery=delivery.count(result.fates, values.duration),
        causes=_CAUSES,
    )
