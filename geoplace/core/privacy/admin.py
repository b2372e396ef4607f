from django.contrib import admin

from geoplace.core.admin import EntryAdmin
from geoplace.core.boundary_form import BoundaryForm
from geoplace.core.privacy.models import NoGoArea


@admin.register(NoGoArea)
class NoGoAreaAdmin(admin.ModelAdmin[NoGoArea]):
    form = BoundaryForm
    fields = ("name", "outline", "boundary_file")
    Media = EntryAdmin.Media
