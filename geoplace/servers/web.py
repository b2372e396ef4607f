"""The web server: gunicorn, on a socket that the supervisor has opened."""

from typing import Any

from gunicorn.app.base import BaseApplication

from geoplace.foundation import scratch
from geoplace.foundation.parallel import cores


class WebServer(BaseApplication):
    def __init__(self, application: Any, descriptor: int) -> None:
        self.application, self.descriptor = application, descriptor
        super().__init__()

    def load_config(self) -> None:
        settings = {
            "bind": f"fd://{self.descriptor}",
            "workers": min(cores(), 4),
            "threads": 8,  # so that slow uploads do not hold up pages
            "graceful_timeout": 2,
            "loglevel": "warning",
            "preload_app": True,
            "post_fork": lambda server, worker: scratch.claim(),
            "control_socket_disable": True,
        }
        for name, value in settings.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self.application
