"""The folium map. No user's text ever passes through folium, which would evaluate it as a template."""

import folium
from django.conf import settings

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
        folium.TileLayer(
            settings.TILE_URL, attr=settings.TILE_ATTRIBUTION, max_native_zoom=19, max_zoom=MOST_ZOOM
        ).add_to(base)
    return base


def map_script() -> str:
    figure = base_map().get_root()
    assert isinstance(figure, folium.Figure)
    figure.render()
    return figure.script.render()
