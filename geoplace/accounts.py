"""The first account, so that a new installation can be curated without a default password."""

from django.contrib.auth.models import User

from geoplace import folders

USERNAME = "curator"


def first_curator() -> tuple[str, str] | None:
    """Create it if there is no account yet. Returns its name and generated password, until that is changed."""
    password = folders.secret("curator-password", 12)
    if not User.objects.exists():
        User.objects.create_superuser(USERNAME, password=password)
    user = User.objects.filter(username=USERNAME).first()
    return (USERNAME, password) if user and user.check_password(password) else None
