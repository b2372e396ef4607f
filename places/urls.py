from django.urls import path
from rest_framework.routers import SimpleRouter

from places import api, views

router = SimpleRouter()
router.register("api/places", api.PlaceViewSet)

urlpatterns = [*router.urls, path("map/views/<int:pk>.jpg", views.place_view, name="place-view")]
