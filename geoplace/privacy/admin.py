from django.contrib import admin

from geoplace import curating
from geoplace.boundary_form import BoundaryForm
from geoplace.privacy.models import NoGoArea


@admin.register(NoGoArea)
class NoGoAreaAdmin(admin.ModelAdmin[NoGoArea]):
    form = BoundaryForm
    fields = ("name", "outline", "boundary_file")
    Media = curating.EntryAdmin.Media
