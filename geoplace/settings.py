"""Django settings. Operators set environment variables, which docs/deployment.md lists."""

from pathlib import Path
from types import ModuleType

import django_stubs_ext
import environ
import pyogrio
import shapely

from geoplace import __version__, folders
from geoplace.services import postgres, sockets

django_stubs_ext.monkeypatch()  # lets annotated code write `ModelAdmin[Place]`
env = environ.Env()
PACKAGE = Path(__file__).parent


def bundled_library(package: ModuleType, name: str) -> str | None:
    """GeoDjango uses the GDAL and GEOS inside two wheels, so that no system package is needed."""
    folder = Path(package.__path__[0])
    found = [*folder.with_suffix(".libs").glob(f"{name}*"), *(folder / ".dylibs").glob(f"{name}*")]
    return str(found[0]) if found else None


GDAL_LIBRARY_PATH = bundled_library(pyogrio, "libgdal")
GEOS_LIBRARY_PATH = bundled_library(shapely, "libgeos_c")

SECRET_KEY = env.str("GEOPLACE_SECRET_KEY", "") or folders.secret("secret-key", 48)
DEBUG = env.bool("GEOPLACE_DEBUG", False)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *env.list("GEOPLACE_HOSTS", default=[])]

INSTALLED_APPS = [
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.gis",
    "django.contrib.postgres",
    "django_rq",
    "rest_framework",
    "rest_framework.authtoken",
    "rest_framework_gis",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "geoplace.jobs",
    "places",
    "routes",
    "geoplace.queries",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "geoplace.urls"
WSGI_APPLICATION = "geoplace.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [PACKAGE / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

EMBEDDED_DATABASE = {
    "HOST": str(sockets.postgres_folder()),
    "PORT": 5432,
    "USER": postgres.USER,
    "NAME": postgres.DATABASE,
}
DATABASES = {
    "default": (env.db_url("DATABASE_URL") if env.str("DATABASE_URL", "") else EMBEDDED_DATABASE)
    | {"ENGINE": "django.contrib.gis.db.backends.postgis", "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
}
REDIS_URL = env.str("REDIS_URL", "") or f"unix://{sockets.redis_socket()}"
RQ_QUEUES = {name: {"URL": REDIS_URL} for name in ("queries", "indexing", "previews")}
RQ = {"COMMIT_MODE": "auto"}  # `jobs.runner` waits for the commit itself
RQ_SHOW_ADMIN_LINK = False

# No address serves this folder: originals and uploads are private.
MEDIA_ROOT = folders.home() / "files"
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE / "static"]
WHITENOISE_USE_FINDERS = True  # so that an installed wheel needs no `collectstatic`

TILE_URL = env.str("GEOPLACE_TILE_URL", "https://tile.openstreetmap.org/{z}/{x}/{y}.png")
TILE_ATTRIBUTION = env.str(
    "GEOPLACE_TILE_ATTRIBUTION", '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
)
# OpenStreetMap refuses requests with no referrer. This sends the site's origin, never a result's private path.
SECURE_REFERRER_POLICY = "strict-origin-when-cross-origin"

REST_FRAMEWORK = {
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "rest_framework.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "geoplace.api.exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "GeoPlace",
    "DESCRIPTION": "Anyone can read places and routes and ask a query. Curators write with `Authorization: Token KEY`.",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/geoplace/icon.svg",
}

DESCRIPTOR = env.str("GEOPLACE_DESCRIPTOR", "")
KEEP_DAYS = env.int("GEOPLACE_KEEP_DAYS", 7)
MOST_QUERY_BYTES = env.int("GEOPLACE_QUERY_MB", 4096) * 2**20
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # each is an open file; more go in a ZIP
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # a drawn boundary is a form field

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"geoplace": {"level": "INFO"}, "django": {"level": "ERROR"}},
}
