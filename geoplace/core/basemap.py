"""The folium map. No user's text ever passes through folium, which would evaluate it as a template."""

from functools import lru_cache
from typing import Any

import folium
from django.conf import settings
from django.urls import reverse

from geoplace.core import database, sample_town

MOST_ZOOM = 21


def base_map() -> folium.Map:
    """In the page, it is the element and the variable `map_main`."""
    base = folium.Map(
        location=(20, 0),
        zoom_start=2,
        tiles=None,
        control_scale=True,
        zoom_control="topright",
        world_copy_jump=True,
        maxZoom=MOST_ZOOM,
        minZoom=2,
    )
    base._id = "main"
    base.default_js, base.default_css = [], []
    if settings.TILE_URL:
        # folium refuses an empty attribution.
        folium.TileLayer(
            settings.TILE_URL, attr=settings.TILE_ATTRIBUTION or " ", max_native_zoom=19, max_zoom=MOST_ZOOM
        ).add_to(base)
    return base


def start() -> dict[str, Any]:
    """What a page with a map needs before its first request: where the catalogue is, and the sample town's plan."""
    [(south, west, north, east)] = database.rows(
        """SELECT ST_YMin(box), ST_XMin(box), ST_YMax(box), ST_XMax(box) FROM (SELECT ST_Extent(shape) AS box FROM (
            SELECT centre AS shape FROM places_place WHERE searchable
            UNION ALL SELECT line FROM routes_route WHERE searchable
        ) AS shapes) AS extent"""
    )
    return {
        "extent": None if south is None else [[south, west], [north, east]],
        "street_plan": reverse("sample", args=[sample_town.STREET_PLAN]) if sample_town.manifest() else None,
    }


@lru_cache(maxsize=1)
def map_script() -> str:
    figure = base_map().get_root()
    assert isinstance(figure, folium.Figure)
    figure.render()
    return figure.script.render()
