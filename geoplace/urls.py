from django.contrib import admin
from django.urls import include, path
from rest_framework.routers import SimpleRouter

from geoplace.queries.api import QueryViewSet
from geoplace.web import views

api = SimpleRouter()
api.register("queries", QueryViewSet)

urlpatterns = [
    path("", views.map_page, name="map"),
    path("map/base.js", views.base_map, name="base-map"),
    path("map/features", views.features),
    path("samples/<name>", views.sample, name="sample"),
    path("api/", include(api.urls)),
    path("admin/", admin.site.urls),
]
