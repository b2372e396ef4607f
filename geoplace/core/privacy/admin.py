from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from geoplace.core.admin import CarefulAdmin
from geoplace.core.database import catalogue_transaction
from geoplace.core.forms import BoundaryForm
from geoplace.core.privacy.models import NoGoArea


@admin.register(NoGoArea)
class NoGoAreaAdmin(CarefulAdmin):
    form = BoundaryForm
    fields = ("name", "outline", "boundary_file", "seen")

    def save_model(self, request: HttpRequest, obj: NoGoArea, form: Any, change: bool) -> None:
        values = form.changes("name") | form.boundary_change()
        with catalogue_transaction():
            if change:
                obj.boundary = values.get("boundary", obj.boundary)
                obj.save(update_fields=values)
            else:  # a second click must not leave a second area behind the one that is later deleted
                same = NoGoArea.objects.filter(name=obj.name, boundary__equals=values["boundary"]).first()
                obj.pk = (same or NoGoArea.objects.create(**values)).pk
