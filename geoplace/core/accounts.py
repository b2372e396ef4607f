"""Curators: their group, their tokens, and a first account with no default password."""

from typing import Any

from django.contrib.auth.models import Group, Permission, User
from django.db.models import Q
from rest_framework.authtoken.models import Token

from geoplace.foundation import folders
from geoplace.foundation.errors import GeoPlaceError

USERNAME = "curator"


def create_curators_group(**signal: Any) -> None:
    """A `post_migrate` receiver."""
    catalogue = Q(
        content_type__app_label__in=["places", "routes", "privacy"],
        content_type__model__in=["place", "route", "recording", "nogoarea"],
    )
    queries = Q(content_type__app_label="queries", codename__in=["view_query", "delete_query"])
    Group.objects.get_or_create(name="Curators")[0].permissions.add(*Permission.objects.filter(catalogue | queries))


def api_token(username: str, *, replace: bool) -> str:
    if (user := User.objects.filter(username=username).first()) is None:
        raise GeoPlaceError(f"There is no user “{username}”. Add one in the admin.")
    if replace:
        Token.objects.filter(user=user).delete()
    return Token.objects.get_or_create(user=user)[0].key


def first_curator() -> tuple[str, str] | None:
    """Create it if there is no account yet. Returns its name and generated password, until that is changed."""
    password = folders.secret("curator-password", 12)
    if not User.objects.exists():
        User.objects.create_superuser(USERNAME, password=password)
    user = User.objects.filter(username=USERNAME).first()
    return (USERNAME, password) if user and user.check_password(password) else None
