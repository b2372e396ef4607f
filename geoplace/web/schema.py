"""What the OpenAPI schema cannot learn from the views."""

from typing import Any

import msgspec

from geoplace.queries.results import PhotoResult, VideoResult

REFERENCE = "#/components/schemas/{name}"
ERROR = {
    "description": "A `detail`, messages by field, or both.",
    "content": {"application/json": {"schema": {"type": "object", "properties": {"detail": {}}}}},
}


def complete(result: dict[str, Any], **hook: Any) -> dict[str, Any]:
    schemas = result["components"]["schemas"]
    results, parts = msgspec.json.schema_components([VideoResult, PhotoResult], ref_template=REFERENCE)
    schemas |= parts
    described = schemas["Query"]["properties"]["result"]["description"]
    schemas["Query"]["properties"]["result"] = {"anyOf": [*results, {"type": "null"}], "description": described}
    for kind in ("Place", "Route"):
        # The libraries nest one FeatureCollection in another, and require a key that neither has.
        page = schemas[f"Paginated{kind}List"]
        page["properties"]["features"] = schemas.pop(f"{kind}List")["properties"]["features"]
        page["properties"] |= {link: {"type": ["string", "null"], "format": "uri"} for link in ("next", "previous")}
        page["required"] = ["type", "count", "features"]
    route = schemas["Route"]["properties"]
    route["geometry"] = {"anyOf": [route["geometry"], {"type": "null"}], "description": "Null until it is built."}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"] |= {"4XX": ERROR, "503": ERROR, "507": ERROR}
            for kind, body in operation.get("requestBody", {}).get("content", {}).items():
                _start_empty(kind, body, schemas)
    return result


def _start_empty(kind: str, body: dict[str, Any], schemas: dict[str, Any]) -> None:
    """The API page makes up a value for each field that has no example, and sends it unless it is cleared."""
    if kind == "application/json":
        body["example"] = {}
    else:
        for field in schemas[body["schema"]["$ref"].rpartition("/")[2]]["properties"].values():
            if field.get("format") != "binary" and field.get("type") != "array" and "default" not in field:
                field["example"] = ""
