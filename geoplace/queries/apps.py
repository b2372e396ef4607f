from django.apps import AppConfig
from django.db.models.signals import post_migrate


class QueriesConfig(AppConfig):
    name = "geoplace.queries"

    def ready(self) -> None:
        from geoplace.core.accounts import create_curators_group

        # This is the last app, so every permission exists by now.
        post_migrate.connect(create_curators_group, sender=self)
