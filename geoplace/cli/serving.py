"""Commands that run until they are stopped."""

import socket
from collections.abc import Callable
from contextlib import suppress

import click

from geoplace.cli.output import progress_bar
from geoplace.foundation.errors import GeoPlaceError

QUEUES = ("queries", "indexing", "previews")

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
host_option = click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")


@click.command()
@port_option
@host_option
def demo(port: int, host: str) -> None:
    """Load the generated sample town if it is not there yet, then serve."""

    def load_town() -> None:
        from geoplace.demo.loading import load

        with progress_bar() as progress:
            load(progress)

    _serve(host, port, load_town, QUEUES)


@click.command()
@port_option
@host_option
@click.option("--no-workers", is_flag=True, help="Leave the jobs to `geoplace worker`.")
def serve(port: int, host: str, no_workers: bool) -> None:
    """Run the database, Redis, the workers and the web server."""
    _serve(host, port, lambda: None, () if no_workers else QUEUES)


@click.command()
@click.option(
    "--queue", "queues", type=click.Choice(QUEUES), multiple=True, help="Default: all. Repeat one for more processes."
)
def worker(queues: tuple[str, ...]) -> None:
    """Run jobs, on this or any host that shares the database, Redis and storage."""
    from geoplace.operations.startup import installation
    from geoplace.servers.supervisor import supervise
    from geoplace.vision.dinov2 import model_files

    with suppress(KeyboardInterrupt), installation(with_redis=True):
        model_files()
        click.echo(f"Working on {', '.join(queues or QUEUES)} (Ctrl-C stops it)")
        supervise([("worker", queue) for queue in queues or QUEUES])


@click.command(hidden=True)
@click.argument("role", type=click.Choice(["web", "worker"]))
@click.argument("argument")
def child(role: str, argument: str) -> None:
    """One of the supervisor's processes."""
    import signal

    from geoplace.operations.startup import load_django
    from geoplace.servers.supervisor import end_with_supervisor

    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    end_with_supervisor()
    load_django()
    if role == "web":
        from geoplace.servers.web import WebServer
        from geoplace.wsgi import application

        WebServer(application, int(argument)).run()
    else:
        from geoplace.core.jobs.worker import work
        from geoplace.operations.sweeping import sweep

        if argument == "queries":
            from geoplace.queries import answering

            answering.warm_up()
        if argument == "indexing":
            import places.editing
            import routes.editing
            from routes.indexing.publishing import reindex_if_due

            places.editing.refresh_outdated()
            routes.editing.refresh_outdated()
            reindex_if_due()
        work(argument, sweep)


def _serve(host: str, port: int, prepare: Callable[[], None], queues: tuple[str, ...]) -> None:
    from geoplace.operations.startup import installation
    from geoplace.servers.supervisor import supervise
    from geoplace.vision.dinov2 import model_files

    try:
        # Opened first, so that a busy port shows at once; and held here, so that a restart refuses no one.
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except OSError as error:
        raise GeoPlaceError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another with --port.") from error
    with listener, suppress(KeyboardInterrupt), installation(with_redis=True):
        from geoplace.core.accounts import first_curator

        if queues:
            model_files()
        prepare()
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        click.echo(f"GeoPlace is at {address} (Ctrl-C stops it)")
        if login := first_curator():
            click.echo(f"Curators sign in at {address}admin/ as “{login[0]}” with the password {login[1]}")
        supervise([("web", str(listener.fileno())), *(("worker", queue) for queue in queues)], [listener.fileno()])
