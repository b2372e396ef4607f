from django.contrib import admin
from django.contrib.auth.views import LoginView
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

from geoplace.web import views

admin.site.site_header = admin.site.site_title = "GeoPlace"
admin.site.index_title = "Curate"

SIGN_IN = {"site_header": "GeoPlace", "site_title": "GeoPlace", "title": "Sign in"}

urlpatterns = [
    path("", views.map_page, name="map"),
    path("map/base.js", views.base_map, name="base-map"),
    path("map/features", views.in_view),
    path("map/search", views.search),
    path("samples/<name>", views.sample, name="sample"),
    path("api/", SpectacularSwaggerSplitView.as_view(url_name="api-schema"), name="api-docs"),
    path("api/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("", include("places.urls")),
    path("", include("routes.urls")),
    path("", include("geoplace.queries.urls")),
    path("health/", views.health_page),
    path("login/", LoginView.as_view(template_name="admin/login.html", extra_context=SIGN_IN), name="login"),
    path("admin/", admin.site.urls),
]
