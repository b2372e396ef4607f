"""Programs that pip cannot provide, installed from conda-forge on first use."""

import asyncio
import hashlib
import logging
import os
import shutil
import stat
import sys
from pathlib import Path

from filelock import FileLock

from geoplace.foundation import folders
from geoplace.foundation.errors import GeoPlaceError

# A data folder opens only under the major version of PostgreSQL that made it.
SERVERS = ("postgresql 18.*", "postgis 3.*", "pgvector >=0.8", "redis-server")
EXIFTOOL = ("exiftool >=13",)
SYSTEM_CACHE = Path("/var/cache/geoplace")

logger = logging.getLogger(__name__)


def bin_folder(packages: tuple[str, ...]) -> Path:
    digest = hashlib.sha256(" ".join(packages).encode()).hexdigest()[:8]
    prefix = _programs_folder() / f"{packages[0].split()[0]}-{digest}"
    complete = prefix / "complete"
    if not complete.exists():
        with FileLock(prefix.with_suffix(".lock")):
            if not complete.exists():
                shutil.rmtree(prefix, ignore_errors=True)
                _install(packages, prefix)
                complete.touch()
    return prefix / "bin"


def _programs_folder() -> Path:
    cache = folders.cache()
    # For root, PostgreSQL runs as another user, who cannot reach programs inside root's home.
    if os.geteuid() == 0 and not all(folder.stat().st_mode & stat.S_IXOTH for folder in (cache, *cache.parents)):
        SYSTEM_CACHE.mkdir(exist_ok=True)
        return SYSTEM_CACHE
    return cache


def _install(packages: tuple[str, ...], prefix: Path) -> None:
    import rattler

    async def install() -> None:
        downloads = prefix.parent / "packages"
        gateway = rattler.Gateway(cache_dir=downloads / "index")
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], packages, gateway, virtual_packages=machine)
        logger.info("Fetching %d packages (%d MB)", len(records), sum(record.size or 0 for record in records) >> 20)
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty())

    names = ", ".join(package.split()[0] for package in packages)
    logger.info("Installing %s from conda-forge into %s (once)", names, prefix)
    try:
        asyncio.run(install())
    except Exception as error:
        raise GeoPlaceError(f"Could not install {names} from conda-forge; try again when online. ({error})") from error
