"""The crossview command."""

import logging
import sys

import typer

from crossview_core.errors import InputError, without_secrets
from crossview_lab.commands import making, measuring, timing
from crossview_tools.commands import evaluating, rigging, running

WITH_ROS_ARGUMENTS = {"allow_extra_args": True}

app = typer.Typer(
    help="Who wears each body camera, and whom the crowd is watching.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
app.command()(running.run)
app.command()(running.demo)
app.command()(rigging.init)
app.command()(rigging.check)
app.command(context_settings=WITH_ROS_ARGUMENTS)(running.live)
app.command(context_settings=WITH_ROS_ARGUMENTS)(rigging.play)
app.command("eval")(evaluating.evaluate)
app.command("eval-wearers")(measuring.evaluate_wearers)
app.command()(measuring.compare)
app.command()(timing.bench)
app.command()(measuring.measure)
app.command()(measuring.audit)
app.command()(making.simulate)
app.command()(making.teach)
app.command()(making.train)


def main() -> None:
    logging.basicConfig(format="%(message)s", handlers=[_Stderr()])
    logging.getLogger("crossview").setLevel(logging.INFO)
    try:
        app()
    except (InputError, OSError) as error:
        sys.exit(f"error: {without_secrets(str(error))}")


class _Stderr(logging.Handler):
    """Looks sys.stderr up each time, as a progress bar replaces it while it runs."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr)
