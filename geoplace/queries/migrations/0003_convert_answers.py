"""Turn stored results into answers, and copy the pictures that they point to, where those are still there."""

from functools import cache
from typing import Any

import numpy as np
from django.db import migrations

Json = dict[str, Any]


class Converter:
    """For one query."""

    def __init__(self, apps: Any) -> None:
        self.frames = apps.get_model("routes", "Frame").objects
        self.frames_of = cache(self._frames_of)
        self.used: dict[str, set[int]] = {"frame": set(), "view": set()}

    def video(self, result: Json) -> Json:
        samples = []
        for sample in result["track"]:
            own = [segment for segment in result["segments"] if segment["journey"] == sample["journey"]]
            # A sample went with the moment nearest to it, and moments lie a second apart at most.
            begun = [segment for segment in own if segment["start_t"] <= sample["t"] + 0.5]
            if own:
                segment = begun[-1] if begun else own[0]
                samples.append(self.spot(segment | sample) | {"t": sample["t"], "journey": sample["journey"]})
        kept = {key: result.get(key) for key in ("duration_s", "notes", "skylines")}
        return kept | {"method": result["evidence"], "samples": samples}

    def photo(self, result: Json) -> Json:
        self.used["view"] = {place["view_id"] for place in result["places"]}
        sighting = ("place_id", "confidence", "view_id", "points")
        return {
            "places": {
                "sightings": [{key: place[key] for key in sighting} for place in result["places"]],
                "ranking": [{key: place[key] for key in ("place_id", "score")} for place in result["candidates"]],
                "confidence": result["confidence"],
                "yaw_deg": result.get("yaw_deg"),
            },
            "on_route": result["on_route"] and self.spot(result["on_route"]),
            "top": len(result["candidates"]),
        }

    def spot(self, old: Json) -> Json:
        spot = {key: old[key] for key in ("lat", "lon", "route_id", "confidence")}
        along_m, frames = self.frames_of(old["sequence"])
        if not frames:
            return spot | {"view": old.get("view", "forward"), "frame": None}
        pk, position, view = frames[np.abs(along_m - old["along_m"]).argmin()]
        self.used["frame"].add(pk)
        return spot | {"view": old.get("view", view), "frame": {"id": pk, "lat": position.y, "lon": position.x}}

    def _frames_of(self, sequence: int) -> tuple[np.ndarray, list[Any]]:
        rows = list(self.frames.filter(sequence=sequence).values_list("along_m", "pk", "position", "sequence__view"))
        return np.array([row[0] for row in rows]), [row[1:] for row in rows]


def convert(apps: Any, schema_editor: Any) -> None:
    for query in apps.get_model("queries", "Query").objects.filter(answer__isnull=False).iterator(20):
        converter = Converter(apps)
        query.answer = getattr(converter, query.kind)(query.answer)
        query.save(update_fields=["answer"])
        for kind, table in (("frame", "routes_frame"), ("view", "places_view")):
            schema_editor.execute(
                f"""INSERT INTO queries_evidence (query_id, kind, number, image)
                SELECT %s, %s, id, image FROM {table} WHERE id = ANY(%s::bigint[])""",
                [query.pk, kind, list(converter.used[kind])],
            )


class Migration(migrations.Migration):
    dependencies = [("queries", "0002_answer_and_evidence"), ("places", "0001_initial"), ("routes", "0001_initial")]

    operations = [migrations.RunPython(convert)]
