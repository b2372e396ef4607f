import json
import zipfile

import pyproj
import pytest
import shapefile
import shapely

from geoplace.foundation.errors import GeoPlaceError
from geoplace.media.boundaries import parse_geojson, read_boundary


def test_a_3d_kml_polygon_with_a_hole(tmp_path):
    def ring(side, points):
        return f"<{side}BoundaryIs><LinearRing><coordinates>{points}</coordinates></LinearRing></{side}BoundaryIs>"

    rings = ring("outer", "8,50,9 12,50,9\n12, 54, 9 8,54,9 8,50,9") + ring("inner", "9,51 10,51 10,52 9,52 9,51")
    (tmp_path / "a.kml").write_text(f"<kml><Polygon>{rings}</Polygon></kml>")
    boundary = read_boundary(tmp_path / "a.kml")
    assert (boundary.area, boundary.has_z) == (15, False)


def test_a_projected_shapefile(tmp_path):
    with shapefile.Writer(tmp_path / "a") as layer:
        layer.field("name", "C")
        layer.poly([[(500_000, 5_538_630), (500_000, 5_538_730), (500_100, 5_538_730), (500_000, 5_538_630)]])
        layer.record("a")
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.write(tmp_path / "a.shp", "folder/A.SHP")
        archive.writestr("folder/a.prj", pyproj.CRS("EPSG:32632").to_wkt("WKT1_ESRI"))
    assert read_boundary(tmp_path / "a.zip").bounds[:2] == pytest.approx((9, 50), abs=1e-4)


@pytest.mark.parametrize("ring", [[(0, 0), (2, 2), (2, 0), (0, 2)], [(179, 0), (-179, 0), (-179, 1), (179, 1)]])
def test_a_bow_tie_and_the_antimeridian_give_two_valid_parts(ring):
    boundary = parse_geojson(shapely.Polygon(ring).__geo_interface__ | {"coordinates": [ring]})
    assert (len(boundary.geoms), boundary.area, boundary.is_valid) == (2, 2, True)


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"type": "LineString", "coordinates": [[0, 0], [1, 1]]}, "no polygon"),
        ({"type": "Polygon", "coordinates": [[[5e5, 5e6], [6e5, 5e6], [5e5, 6e6]]]}, "not in degrees"),
        ({"type": "Polygon", "coordinates": [[[0, 0], "x"]]}, "malformed"),
    ],
)
def test_what_is_no_boundary(tmp_path, document, cause):
    (tmp_path / "a.geojson").write_text(json.dumps(document))
    with pytest.raises(GeoPlaceError, match=cause):
        read_boundary(tmp_path / "a.geojson")
