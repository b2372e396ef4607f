from rest_framework.routers import SimpleRouter

from geoplace.queries import api

router = SimpleRouter()
router.register("api/queries", api.QueryViewSet)

urlpatterns = router.urls
