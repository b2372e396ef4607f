"""Middleware for a site on the open internet: limits, an optional login, and a content security policy."""

import errno
import hashlib
import ipaddress
import logging
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import urlsplit

import django_rq
from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.http.response import HttpResponseBase
from django.middleware.common import CommonMiddleware
from redis import RedisError
from rest_framework.authtoken.models import Token

from geoplace.core.jobs.models import Job

LOGIN_PATHS = ("/login/", "/admin/login/")
HEALTH_PATH, QUERIES_PATH = "/health/", "/api/queries/"
JSON_PATHS = ("/api/", "/map/")
LOGIN_WINDOW_S = 300
LOGINS_PER_CLIENT, LOGINS_PER_NAME = 10, 30
VISITOR_BODY_BYTES = 2**20
FORM_BYTES = 2**16  # around the file in an upload

Handler = Callable[[HttpRequest], HttpResponseBase]
logger = logging.getLogger(__name__)


class SameMethodRedirect(HttpResponsePermanentRedirect):
    status_code = 308


class AppendSlash(CommonMiddleware):
    """After a 301, clients turn a POST into a GET, which answers 200 and adds nothing."""

    response_redirect_class = SameMethodRedirect


class Guards:
    """Runs before anything reads the request's body, so that a refusal is quick."""

    def __init__(self, get_response: Handler) -> None:
        self.get_response = get_response
        tiles = urlsplit(settings.TILE_URL.replace("{s}", "*"))
        self.policy = (
            f"default-src 'self'; img-src 'self' data: {f'{tiles.scheme}://{tiles.netloc}' if tiles.netloc else ''};"
            " style-src 'self' 'unsafe-inline'; object-src 'none'; base-uri 'none'; form-action 'self';"
            " frame-ancestors 'none'"
        )

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response: HttpResponseBase | None
        try:
            response = _refusal(request)
        except (OperationalError, InterfaceError) as error:
            response = self.process_exception(request, error)
        response = response or self.get_response(request)
        if request.path.startswith(JSON_PATHS) and response.status_code >= 400 and "html" in response["Content-Type"]:
            response = _refuse(response.status_code, f"{response.reason_phrase}.")  # one of Django's own pages
        response["Content-Security-Policy"] = self.policy
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, OperationalError | InterfaceError):
            logger.warning("The database failed a request: %s", str(error).strip())
            return _refuse(503, "The database is not available. Try again shortly.", 5)
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            return _refuse(507, "The server's disk is full. Try again later.")
        return None


def _refusal(request: HttpRequest) -> HttpResponse | None:
    client, is_post = _client(request), request.method == "POST"
    if wait_s := _throttle(f"requests:{client}", settings.REQUESTS_PER_MINUTE, 60):
        return _refuse(429, f"Too many requests. Try again in {wait_s} seconds.", wait_s)
    if settings.REQUIRE_LOGIN and request.path not in (*LOGIN_PATHS, HEALTH_PATH) and not _is_signed_in(request):
        return _ask_to_sign_in(request)
    length = request.META.get("CONTENT_LENGTH", "")
    size, is_query = int(length) if length.isdecimal() else 0, is_post and request.path == QUERIES_PATH
    if size > VISITOR_BODY_BYTES:
        allowed = settings.MOST_QUERY_BYTES if is_query else VISITOR_BODY_BYTES
        if not is_query and request.path not in LOGIN_PATHS:
            if not _is_signed_in(request):
                return _ask_to_sign_in(request)
            if not _is_curator(request):
                return _refuse(403, "This account is not a curator's.")
            allowed = settings.MOST_CURATOR_BYTES
        if size > allowed + FORM_BYTES:
            return _refuse(413, f"The upload is over the limit of {allowed >> 20:,} MB.")
    if is_query:
        if Job.objects.filter(queue=Job.Queue.QUERIES, status=Job.Status.QUEUED).count() >= settings.QUEUE_LENGTH:
            return _refuse(429, "Too many queries are waiting. Try again in a minute.", 60)
        if wait_s := _throttle(f"queries:{client}", settings.QUERIES_PER_HOUR, 3600):
            return _refuse(
                429,
                f"Over {settings.QUERIES_PER_HOUR} queries in an hour. Try again in {wait_s // 60 + 1} minutes.",
                wait_s,
            )
    if is_post and request.path in LOGIN_PATHS:
        name = hashlib.sha256(request.POST.get("username", "").strip().encode(errors="replace")).hexdigest()
        if wait_s := _throttle(f"logins:{client}", LOGINS_PER_CLIENT, LOGIN_WINDOW_S) or _throttle(
            f"logins:{name}", LOGINS_PER_NAME, LOGIN_WINDOW_S
        ):
            return _refuse(429, f"Too many attempts to sign in. Try again in {wait_s} seconds.", wait_s)
    return None


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if not request.path.startswith(JSON_PATHS):
        return redirect_to_login(request.get_full_path())
    return _refuse(
        401, "The token is not valid." if "Authorization" in request.headers else "Sign in, or send a token."
    )


def _refuse(status: int, message: str, retry_s: int | None = None) -> HttpResponse:
    return JsonResponse({"detail": message}, status=status, headers={"Retry-After": str(retry_s)} if retry_s else {})


def _token(request: HttpRequest) -> Token | None:
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "token" or not key.isalnum() or not request.path.startswith("/api/"):
        return None
    return Token.objects.filter(key=key, user__is_active=True).first()


def _is_signed_in(request: HttpRequest) -> bool:
    return request.user.is_authenticated or _token(request) is not None


def _is_curator(request: HttpRequest) -> bool:
    user = token.user if (token := _token(request)) else request.user
    return any(map(user.has_module_perms, ("places", "routes", "privacy")))


def _client(request: HttpRequest) -> str:
    """Only the entries that the operator's own proxies added are believed. An IPv6 client has a whole /64."""
    hops = [*filter(None, request.headers.get("X-Forwarded-For", "").split(",")), request.META.get("REMOTE_ADDR", "")]
    address = hops[max(len(hops) - 1 - settings.PROXIES, 0)].strip()
    with suppress(ValueError):
        parsed = ipaddress.IPv6Address(address)
        return str(parsed.ipv4_mapped or ipaddress.IPv6Network((parsed, 64), strict=False))
    return address


def _throttle(key: str, most: int, window_s: int) -> int:
    """Count an event. Returns the seconds to wait if there have been too many; 0 if not, or if `most` is 0."""
    if most:
        with suppress(RedisError):  # the site stays up while Redis restarts
            counting = django_rq.get_connection("queries").pipeline()
            name = f"geoplace:{key}"
            counting.set(name, 0, ex=window_s, nx=True)
            counting.incr(name)
            counting.ttl(name)
            _, count, left_s = counting.execute()
            return max(left_s, 1) if count > most else 0
    return 0
