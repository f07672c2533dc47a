"""Show soak, step and time left while a run goes on."""

import click

from soakcal.core.units import format_duration
from soakcal.journal import Event, History


def show_progress(event: Event, history: History) -> None:
    if event["event"] != "point":
        return
    schedule = history.schedule
    soak = schedule.soaks[event["soak"]]
    click.echo(
        f"soak {event['soak'] + 1}/{len(schedule.soaks)} at {soak.temperature_c:g} °C, "
        f"step {event['step'] + 1}/{len(soak.steps)}, "
        f"about {format_duration(schedule.duration_s - soak.start_s)} left",
        err=True,
    )
