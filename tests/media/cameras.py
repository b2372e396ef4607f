"""Write small files the way cameras and GPS tools do."""

import struct
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from functools import reduce
from operator import xor

import av
import numpy as np
from PIL import ExifTags, Image

START = datetime(2024, 6, 25, 12, tzinfo=UTC)
DEGREES_PER_M = 1 / 111_195
CODECS = {".webm": "libvpx"}
QUICKEST = {
    "libx264": {"preset": "ultrafast"},
    "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
    "libvpx": {"deadline": "realtime"},
}


def marked(width=96, height=64):
    """A picture with no symmetry: white at the top left, red at the top right."""
    image = np.full((height, width, 3), 60, np.uint8)
    image[: height // 2, : width // 3] = 255
    image[: height // 2, -width // 3 :] = (0, 0, 255)
    return image


def write_video(
    path, times_s, image=None, *, clock=None, codec=None, prepare=None, pixels="yuv420p", options=None, tags=None
):
    """`image` is one picture, or a function of the frame's number."""
    picture = image if callable(image) else lambda number: marked() if image is None else image
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update({"creation_time": clock.isoformat()} if clock else {}, **(tags or {}))
        codec = codec or CODECS.get(path.suffix, "libx264")
        stream = container.add_stream(codec, 10, {"bf": "2"} | QUICKEST[codec])
        stream.codec_context.height, stream.codec_context.width = picture(0).shape[:2]
        stream.codec_context.pix_fmt, tick_s = pixels, Fraction(1, 10 if path.suffix == ".avi" else 1000)
        stream.codec_context.time_base = tick_s
        if prepare:
            prepare(stream)
        for number, time_s in enumerate(times_s):
            array = np.ascontiguousarray(picture(number))
            frame = av.VideoFrame.from_ndarray(array, "bgr48le" if array.dtype == np.uint16 else "bgr24")
            frame.pts, frame.time_base = round(time_s / tick_s), tick_s
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def seconds(duration_s, fps=10):
    return np.arange(0, duration_s, 1 / fps)


def as_hlg(image):
    """The same scene as a phone records it in HDR, with paper white at 203 nits."""
    to_bt2020 = np.array([[0.8956, 0.0880, 0.0164], [0.0114, 0.9195, 0.0691], [0.0433, 0.3293, 0.6274]])
    scene = (((image / 255) ** 2.4 @ to_bt2020.T) * 0.203) ** (1 / 1.2)
    signal = np.where(
        scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    )
    return (signal * 65535).astype(np.uint16)


def tag_as_hlg(stream):
    stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9


def northward(times_s, speed_m_s=10):
    """Rows of seconds, latitude and longitude."""
    return [(float(time_s), round(50 + time_s * speed_m_s * DEGREES_PER_M, 7), 8.0) for time_s in times_s]


def stamp(time_s, start=START):
    return (start + timedelta(seconds=time_s)).isoformat().replace("+00:00", "Z")


def gpx(*segments, start=START):
    def point(time_s, lat, lon):
        return (
            f'<trkpt lat="{lat}" lon="{lon}">'
            + ("" if time_s is None else f"<time>{stamp(time_s, start)}</time>")
            + "</trkpt>\n"
        )

    body = "".join(f"<trkseg>{''.join(point(*row) for row in rows)}</trkseg>" for rows in segments)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><name>Café</name>{body}</trk></gpx>'


def nmea(kind, time_s, lat, lon, start=START, status="A"):
    moment = start + timedelta(seconds=time_s)
    position = f"{int(lat):02}{lat % 1 * 60:08.5f},N,{int(lon):03}{lon % 1 * 60:08.5f},E"
    rest = f"{status},{position},19.4,0,{moment:%d%m%y},,,A" if kind == "RMC" else f"{position},1,08,1.0,50,M,0,M,,"
    body = f"GP{kind},{moment:%H%M%S}.00,{rest}"
    return f"${body}*{reduce(xor, body.encode()):02X}\r\n"


def fit(rows):
    definition = struct.pack("<BBBHB9B", 0x40, 0, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    epoch_s = (START - datetime(1989, 12, 31, tzinfo=UTC)).total_seconds()
    records = b"".join(
        struct.pack("<BIii", 0, int(epoch_s + t), int(lat / 180 * 2**31), int(lon / 180 * 2**31))
        for t, lat, lon in rows
    )
    return struct.pack("<BBHI4s", 12, 16, 100, len(definition + records), b".FIT") + definition + records + b"\0\0"


def box(kind, *parts):
    return struct.pack(">I4s", 8 + sum(map(len, parts)), kind) + b"".join(parts)


def add_blackvue_gps(path, rows):
    """NMEA in a box of its own, each sentence behind the camera's clock."""
    log = "".join(f"[{int((START.timestamp() + row[0]) * 1000)}]{nmea('RMC', *row)}" for row in rows)
    path.write_bytes(path.read_bytes() + box(b"free", box(b"gps ", log.encode())))


def add_metadata_track(path, kind, samples, interval_ms, first_ms=0):
    """Append a timed track to an MP4 whose index is at its end, as GoPro (gpmd) and CAMM cameras write one."""
    samples = [b"\0" * 16] * (first_ms // interval_ms) + samples
    whole = path.read_bytes()
    index = whole.rindex(b"moov") - 4
    count, words = len(samples), lambda *values: struct.pack(f">{len(values)}I", *values)
    table = box(
        b"stbl",
        box(b"stsd", words(0, 1), box(kind, words(0, 1))),
        box(b"stts", words(0, 1, count, interval_ms)),
        box(b"stsc", words(0, 1, 1, count, 1)),
        box(b"stsz", words(0, 0, count, *map(len, samples))),
        box(b"stco", words(0, 1, index + 8)),
    )
    media = box(
        b"mdia",
        box(b"mdhd", words(0, 0, 0, 1000, count * interval_ms, 0)),
        box(b"hdlr", words(0, 0), b"meta", bytes(13)),
        box(b"minf", table),
    )
    track = box(b"trak", box(b"tkhd", words(0, 0, 0, 2), bytes(68)), media)
    path.write_bytes(whole[:index] + box(b"mdat", *samples) + box(b"moov", whole[index + 8 :], track))


def add_camm_gps(path, rows, interval_ms=1000, first_ms=0):
    add_metadata_track(
        path, b"camm", [struct.pack("<HHddd", 0, 5, lat, lon, 50) for _, lat, lon in rows], interval_ms, first_ms
    )


def gopro_packet(rows, lock=3):
    def item(key, kind, size, content):
        return struct.pack(">4scBH", key, kind, size, len(content) // size) + content + bytes(-len(content) % 4)

    clock = f"{START + timedelta(seconds=rows[0][0]):%y%m%d%H%M%S}.000".encode()
    fixes = b"".join(struct.pack(">5i", round(lat * 1e7), round(lon * 1e7), 0, 0, 0) for _, lat, lon in rows)
    scales = struct.pack(">5i", 10**7, 10**7, 1000, 1000, 100)
    stream = (
        item(b"GPSF", b"L", 4, struct.pack(">I", lock))
        + item(b"GPSU", b"U", 16, clock)
        + item(b"SCAL", b"l", 4, scales)
        + item(b"GPS5", b"l", 20, fixes)
    )
    return item(b"DEVC", b"\0", 1, item(b"STRM", b"\0", 1, stream))


def write_photo(path, image=None, *, position=None, taken=None, subsecond="", orientation=1, **options):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    if position:
        exif[ExifTags.IFD.GPSInfo] = {1: "N", 2: (position[0], 0, 0), 3: "E", 4: (position[1], 0, 0)}
    if taken:
        exif[ExifTags.IFD.Exif] = {
            ExifTags.Base.DateTimeOriginal: f"{taken:%Y:%m:%d %H:%M:%S}",
            ExifTags.Base.SubsecTimeOriginal: subsecond,
        }
    Image.fromarray((marked() if image is None else image)[..., ::-1]).save(path, exif=exif.tobytes(), **options)
    return path
