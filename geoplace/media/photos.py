"""The one reader of photos: upright pixels, and the position and time that the camera wrote."""

import re
import struct
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps

from geoplace.foundation import geo, limits
from geoplace.foundation.errors import GeoPlaceError
from geoplace.media import EQUIRECTANGULAR, PERSPECTIVE, files
from geoplace.media.spelling import parse_degrees
from geoplace.vision.images import fitted_size, shrink

FORMATS = ["JPEG", "PNG", "WEBP", "HEIF"]
STRIP_ROWS = 128
TURNED_ORIENTATIONS = {5, 6, 7, 8}
GPS, TAG = ExifTags.GPS, ExifTags.Base

pillow_heif.register_heif_opener()
Image.MAX_IMAGE_PIXELS = None  # `_opened` applies the limit, with a message for users


@dataclass(frozen=True)
class Photo:
    path: Path
    width: int
    height: int
    projection: str
    position: tuple[float, float] | None
    heading_deg: float | None
    camera_s: float | None  # the camera's clock, read as UTC unless it states a zone
    utc_s: float | None  # only where the zone is known
    _decoded: dict[int, np.ndarray] = field(default_factory=dict, repr=False, compare=False)

    def image(self, longest_px: int) -> np.ndarray:
        """Like `decode`, but the picture is kept for the next call: a large HEIC or PNG takes seconds."""
        if longest_px > max(self._decoded, default=0):
            self._decoded[longest_px] = self.decode(longest_px)
        return shrink(self._decoded[max(self._decoded)], longest_px)

    def decode(self, longest_px: int) -> np.ndarray:
        with _opened(self.path) as stored:
            # A JPEG decodes several times faster straight to a fraction of its size.
            stored.draft("RGB", fitted_size(*stored.size, longest_px))
            picture = _reduced(stored, max(1, max(stored.size) // (2 * longest_px)))
            picture.getexif()[TAG.Orientation] = stored.getexif().get(TAG.Orientation, 1)
            ImageOps.exif_transpose(picture, in_place=True)
            return cv2.cvtColor(shrink(np.asarray(picture), longest_px), cv2.COLOR_RGB2BGR)


def open_photo(path: Path) -> Photo:
    with _opened(path) as stored:
        exif = stored.getexif()
        gps, details = exif.get_ifd(ExifTags.IFD.GPSInfo), exif.get_ifd(ExifTags.IFD.Exif)
        xmp = _xmp_properties(stored.info.get("xmp") or b"")
        width, height = stored.size[::-1] if exif.get(TAG.Orientation) in TURNED_ORIENTATIONS else stored.size
    taken = _taken(details)
    # Phones tag their partial sweeps as equirectangular too; only a whole sphere is twice as wide as high.
    is_sphere = xmp.get("ProjectionType") == EQUIRECTANGULAR and abs(width / height - 2) < 0.05
    return Photo(
        path,
        width,
        height,
        EQUIRECTANGULAR if is_sphere else PERSPECTIVE,
        _exif_position(gps) or _xmp_position(xmp),
        _heading(gps),
        taken.replace(tzinfo=taken.tzinfo or UTC).timestamp() if taken else None,
        taken.timestamp() if taken and taken.tzinfo else _gps_time(gps),
    )


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    files.require_file(path)
    if path.suffix.lower() == ".insp":
        raise GeoPlaceError(f"{path.name} is a raw 360° photo. Export it as an equirectangular JPEG first.")
    try:
        with Image.open(path, formats=FORMATS) as stored:
            most = min(limits.PHOTO_PIXELS, limits.PHOTO_DECODING_BYTES // _decoding_bytes(stored))
            if stored.width * stored.height > most:
                raise GeoPlaceError(f"{path.name} is over the limit of {most // 10**6} megapixels for its format.")
            if min(stored.size) < limits.SMALLEST_SIDE_PX:
                raise GeoPlaceError(f"{path.name} is too small: {stored.width} × {stored.height} pixels.")
            yield stored
    except Image.UnidentifiedImageError:
        raise GeoPlaceError(f"{path.name} is not a JPEG, PNG, WebP or HEIC photo.") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error) as error:
        raise GeoPlaceError(
            f"{path.name} is damaged or cut short: {getattr(error, 'strerror', None) or error}."
        ) from error


def _decoding_bytes(stored: Image.Image) -> int:
    """For each pixel. These decoders hold their own copies of the whole picture."""
    bands = len(stored.getbands())
    return 2 * bands if stored.info.get("progressive") else {"WEBP": 16, "HEIF": 4 + bands}.get(str(stored.format), 4)


def _reduced(stored: Image.Image, factor: int) -> Image.Image:
    """In RGB, on white. A strip at a time, since each conversion of the whole would be another copy of it."""
    width, height = stored.size
    reduced, rows = Image.new("RGB", (-(-width // factor), -(-height // factor))), factor * -(-STRIP_ROWS // factor)
    for top in range(0, height, rows):
        strip = stored.crop((0, top, width, min(top + rows, height)))
        strip = strip.point(lambda value: value / 257) if strip.mode.startswith("I") else strip
        if strip.has_transparency_data:
            strip = Image.alpha_composite(Image.new("RGBA", strip.size, "white"), strip.convert("RGBA"))
        reduced.paste(strip.convert("RGB").reduce(factor), (0, top // factor))
    return reduced


def _xmp_properties(packet: bytes) -> dict[str, str]:
    """Simple XMP properties by local name. Writers put them in attributes or in elements, as they please."""
    found = re.findall(rb""":(\w{1,40})(?:=["']|>)([^<"']{1,80})""", packet)
    return {name.decode(): value.decode("latin-1").strip() for name, value in found if value.strip()}


def _usable(lat: float, lon: float) -> tuple[float, float] | None:
    return (lat, lon) if geo.is_position(lat, lon) else None


def _exif_position(gps: Mapping[int, Any]) -> tuple[float, float] | None:
    def degrees(value: int, side: int) -> float:
        size = sum(float(part) / 60**place for place, part in enumerate(gps[value]))
        return -size if gps.get(side, "N").strip("\0 ").upper() in ("S", "W") else size

    with suppress(KeyError, TypeError, ValueError, AttributeError, ZeroDivisionError):
        if gps.get(GPS.GPSStatus) != "V":
            return _usable(degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef), degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef))
    return None


def _xmp_position(xmp: Mapping[str, str]) -> tuple[float, float] | None:
    with suppress(KeyError, ValueError):
        # XMP writes degrees, a comma, then minutes.
        lat, lon = (parse_degrees(xmp[name].replace(",", " ")) for name in ("GPSLatitude", "GPSLongitude"))
        return _usable(lat, lon)
    return None


def _heading(gps: Mapping[int, Any]) -> float | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        return float(gps[GPS.GPSImgDirection]) % 360
    return None


def _taken(details: Mapping[int, Any]) -> datetime | None:
    with suppress(KeyError, TypeError, ValueError, AttributeError):
        clock = details[TAG.DateTimeOriginal].strip("\0 ").replace(":", "-", 2)
        fraction = details.get(TAG.SubsecTimeOriginal, "").strip("\0 ") or "0"
        zone = details.get(TAG.OffsetTimeOriginal, "").strip("\0 :")
        return datetime.fromisoformat(f"{clock}.{fraction}{zone}")
    return None


def _gps_time(gps: Mapping[int, Any]) -> float | None:
    with suppress(KeyError, TypeError, ValueError, ZeroDivisionError):
        midnight = datetime.strptime(gps[GPS.GPSDateStamp], "%Y:%m:%d").replace(tzinfo=UTC)
        hours, minutes, seconds = map(float, gps[GPS.GPSTimeStamp])
        return midnight.timestamp() + int(hours) * 3600 + int(minutes) * 60 + seconds
    return None
