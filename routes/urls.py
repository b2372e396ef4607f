from django.urls import path
from rest_framework.routers import SimpleRouter

from routes import api, views

router = SimpleRouter()
router.register("api/routes", api.RouteViewSet)

urlpatterns = [
    *router.urls,
    path("map/frames/<int:sequence>/<int:along_m>.jpg", views.route_frame, name="route-frame"),
    path("map/skylines/<int:sequence>.png", views.route_skyline, name="route-skyline"),
]
