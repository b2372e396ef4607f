"""Django settings. Operators set environment variables, which docs/deployment.md lists."""

from pathlib import Path
from types import ModuleType

import django_stubs_ext
import environ
import pyogrio
import shapely

from geoplace import __version__
from geoplace.foundation import folders
from geoplace.servers import postgres, sockets

django_stubs_ext.monkeypatch()  # lets annotated code write `ModelAdmin[Place]`
env = environ.Env()
PACKAGE = Path(__file__).parent
# templates/ and static/ are at the top of a checkout, and the build maps them into the package.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent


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
REQUIRE_LOGIN = env.bool("GEOPLACE_REQUIRE_LOGIN", False)
LOGIN_URL, LOGIN_REDIRECT_URL = "login", "map"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"} for name in ("MinimumLength", "CommonPassword")
]

HTTPS = env.bool("GEOPLACE_HTTPS", False)
PROXIES = env.int("GEOPLACE_PROXIES", int(HTTPS))
if HTTPS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_REDIRECT_EXEMPT = ["^health/$"]
    SECURE_HSTS_SECONDS = 180 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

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
    "geoplace.core.jobs",
    "geoplace.core.privacy",
    "geoplace.core.uploads",
    "places",
    "routes",
    "geoplace.queries",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "geoplace.web.guards.AppendSlash",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "geoplace.web.guards.Guards",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "geoplace.urls"
WSGI_APPLICATION = "geoplace.wsgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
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
RQ = {"COMMIT_MODE": "auto"}  # `core.jobs.runner` waits for the commit itself
RQ_SHOW_ADMIN_LINK = False
# Job rows hold these names, so code can move; and the web process submits by name, so it never loads the model.
JOB_TASKS = {
    "index_place": "places.indexing.building.index_place",
    "train_place": "places.indexing.training.train_place",
    "build_route": "routes.indexing.building.build_route",
    "publish_route": "routes.indexing.publishing.publish_route",
    "reindex_routes": "routes.indexing.publishing.reindex_routes",
    "answer_query": "geoplace.queries.answering.answer_query",
    "make_preview": "geoplace.queries.previews.make_preview",
}

# No address serves this folder: originals and uploads are private.
MEDIA_ROOT = folders.home() / "files"
STORAGES: dict[str, dict] = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if bucket := env.str("GEOPLACE_S3_BUCKET", ""):
    endpoint = env.str("GEOPLACE_S3_ENDPOINT", "") or None
    STORAGES["default"] = {
        "BACKEND": "storages.backends.s3.S3Storage",
        "OPTIONS": {"bucket_name": bucket, "endpoint_url": endpoint, "max_memory_size": 2**24},
    }
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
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
    "EXCEPTION_HANDLER": "geoplace.core.api.exception_handler",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "GeoPlace",
    "DESCRIPTION": "Anyone can read places and routes and ask a query. Curators write with `Authorization: Token KEY`.",
    "VERSION": __version__,
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["drf_spectacular.hooks.postprocess_schema_enums", "geoplace.web.schema.complete"],
    "ENUM_NAME_OVERRIDES": {"EntryStatusEnum": "geoplace.core.entries.STATES"},
    "OAS_VERSION": "3.1.0",
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "/static/geoplace/icon.svg",
}

DESCRIPTOR = env.str("GEOPLACE_DESCRIPTOR", "")
KEEP_DAYS = env.int("GEOPLACE_KEEP_DAYS", 7)
MOST_QUERY_BYTES = env.int("GEOPLACE_QUERY_MB", 4096) * 2**20
MOST_CURATOR_BYTES = env.int("GEOPLACE_CURATOR_MB", 65536) * 2**20
QUEUE_LENGTH = env.int("GEOPLACE_QUEUE_LENGTH", 200)
QUERIES_PER_HOUR = env.int("GEOPLACE_QUERIES_PER_HOUR", 300)
REQUESTS_PER_MINUTE = env.int("GEOPLACE_REQUESTS_PER_MINUTE", 3000)
DATA_UPLOAD_MAX_NUMBER_FILES = 500  # each is an open file; more go in a ZIP
DATA_UPLOAD_MAX_NUMBER_FIELDS = 2000  # each kept file is one
DATA_UPLOAD_MAX_MEMORY_SIZE = 10 * 2**20  # a drawn boundary is a form field

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"geoplace": {"level": "INFO"}, "django": {"level": "ERROR"}},
}
