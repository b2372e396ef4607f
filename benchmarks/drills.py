"""Drills on the generated demo, all on loopback: kills, a full disk, a backup, several hosts, and load.

python -m benchmarks.drills [DRILL...]
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import requests

from benchmarks.common import UNLIMITED, report
from geoplace.demo import plan
from geoplace.town.footage import film_drive
from geoplace.town.render import Scene
from tests.integration import servers
from tests.programs import COMMAND, Home, Server, wait_for

KILLS = 20
VICTIMS = ("worker queries", "worker indexing", "redis-server", "bin/postgres", "supervisor")
CLIENTS, LOAD_S = 50, 120


def samples_of(home: Home) -> list[Path]:
    return sorted(home.path.glob("files/samples/sample-*"))


def submit(address: str, path: Path) -> str | None:
    """The token, if the query was accepted."""
    with suppress(requests.RequestException):
        return (
            requests.post(f"{address}api/queries/", files={"file": (path.name, path.read_bytes())}, timeout=120)
            .json()
            .get("token")
        )
    return None


def finished(address: str, path: str, **options: Any) -> dict[str, Any]:
    def state() -> dict[str, Any] | None:
        found = requests.get(f"{address}api/{path}/", timeout=120, **options).json()
        found = found.get("properties", found)
        return None if found.get("status", "queued") in ("queued", "running") else found

    return wait_for(state, 600)


def answers(address: str, samples: list[Path]) -> list[Any]:
    return [finished(address, f"queries/{submit(address, path)}")["result"] for path in samples]


def kill(server: Server, victim: str) -> None:
    for process in server.home.processes():
        with suppress(psutil.Error):
            if process.pid == server.process.pid if victim == "supervisor" else victim in " ".join(process.cmdline()):
                process.kill()


def faults(home: Home) -> None:
    """Kill a part in mid-job, while queries are answered and a route is being rebuilt."""
    chance, samples, accepted = random.Random(0), samples_of(home), []
    with ExitStack() as stack:
        server = stack.enter_context(home.serving(**UNLIMITED))
        curator = {"Authorization": f"Token {home.run('token', 'curator').stdout.strip()}"}
        expected = list(map(comparable, answers(server.address, samples)))
        for number, victim in enumerate(chance.sample(VICTIMS * (KILLS // len(VICTIMS)), KILLS)):
            wait_for(lambda server=server: requests.get(f"{server.address}health/", timeout=120).ok)
            if number % 7 == 0:  # it has no effect on an ordinary camera, but the route is built again
                requests.patch(
                    f"{server.address}api/routes/1/", json={"forward_deg": number + 1}, headers=curator, timeout=120
                ).raise_for_status()
            sample = chance.randrange(len(samples))
            accepted.append((sample, submit(server.address, samples[sample])))
            time.sleep(chance.uniform(0.1, 1.5))
            kill(server, victim)
            if victim == "supervisor":
                server = stack.enter_context(home.serving(**UNLIMITED))
            time.sleep(1)
        ended = [(sample, finished(server.address, f"queries/{token}")) for sample, token in accepted if token]
        route = finished(server.address, "routes/1", headers=curator)
    same = sum(comparable(query["result"]) == expected[sample] for sample, query in ended)
    report(
        f"{KILLS} kills",
        accepted=len(ended),
        same_answer=same,
        rebuild=route["status"],
        error=route["error"],
        processes_left=len(home.processes()),
    )
    assert same == len(ended) > 0


def comparable(result: dict[str, Any] | None) -> Any:
    """Without the row numbers, which a rebuild changes."""
    return result and result | {"track": [sample | {"frame_id": 0} for sample in result.get("track", [])]}


def backup(home: Home) -> None:
    copy, file = Home(home.path.with_name("restored")), home.path.with_name("backup.zip")
    home.run("backup", file)
    copy.run("restore", file)
    videos, photos = ([path for path in samples_of(home) if path.suffix == suffix] for suffix in (".mp4", ".jpg"))
    before, after = (each.ask("locate", *videos) + each.ask("recognize", *photos) for each in (home, copy))
    report("backup", megabytes=file.stat().st_size >> 20, same_answers=before == after)
    assert before == after


def full_disk(home: Home) -> None:
    """Needs root, to mount a small disk."""
    small = Home(home.path.with_name("small"))
    small.path.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=700m", "tmpfs", small.path], check=True)
    try:
        subprocess.run(["cp", "-a", f"{home.path}/.", small.path], check=True)
        with small.serving(**UNLIMITED) as server:
            samples = samples_of(home)
            expected, tokens = answers(server.address, samples), [submit(server.address, path) for path in samples]
            os.posix_fallocate(
                filler := os.open(small.path / "filler", os.O_CREAT | os.O_WRONLY),
                0,
                shutil.disk_usage(small.path).free - 8192,
            )
            os.close(filler)
            late = submit(server.address, samples[0])
            time.sleep(8)
            health = requests.get(f"{server.address}health/", timeout=120).json()
        (small.path / "filler").unlink()
        with small.serving(**UNLIMITED) as server:
            ended = [finished(server.address, f"queries/{token}") for token in tokens]
            report(
                "full disk",
                late_upload_accepted=bool(late),
                health=health["disk"],
                ended=[q["error"] or q["status"] for q in ended],
            )
            assert answers(server.address, samples) == expected
    finally:
        subprocess.run(["umount", "--lazy", small.path], check=True)


def hosts(home: Home) -> None:
    """A web process and two workers, each with a home of its own, sharing PostgreSQL, Redis and SeaweedFS."""
    (folder := home.path.with_name("hosts")).mkdir()
    with ExitStack() as stack:
        (port, _), (settings, bucket) = stack.enter_context(servers.postgres()), stack.enter_context(servers.s3())
        settings |= stack.enter_context(servers.redis()) | {
            "DATABASE_URL": f"postgis://admin@127.0.0.1:{port}/postgres"
        }
        web, workers = Home(folder / "web"), [Home(folder / f"worker-{number}") for number in (1, 2)]
        server = stack.enter_context(web.serving("serve", "--no-workers", **settings))
        for worker in workers:
            stack.enter_context(servers.running(*COMMAND, "worker", env=worker.environment(**settings)))
        curator, town = (
            {"headers": {"Authorization": f"Token {web.run('token', 'curator', **settings).stdout.strip()}"}},
            plan.town(),
        )
        film_drive(Scene(town), plan.ROUTES["Market Street"], folder / "drive.mp4", with_track=True)
        samples = samples_of(home)
        additions = [
            ("routes", {"name": "Market Street"}, {"media": folder / "drive.mp4", "track": folder / "drive.gpx"}),
            ("places", {"name": "Town Hall", "at": "36,-20"}, {"media": samples[3]}),
        ]
        added = []
        for kind, fields, paths in additions:
            uploads = {key: (path.name, path.read_bytes()) for key, path in paths.items()}
            entry = requests.post(f"{server.address}api/{kind}/", fields, files=uploads, **curator).json()
            added.append(f"{kind}/{entry['id']}")
        statuses = [finished(server.address, path, **curator)["status"] for path in added]
        route, place = answers(server.address, [samples[0], samples[3]])
        local = sum(len(list(each.path.glob("files/**/*"))) for each in (web, *workers))
        objects = len(list(bucket.objects.all()))
        report(
            "two workers",
            indexed=statuses,
            route=route["segments"][0]["route"],
            place=place["place"],
            objects_in_s3=objects,
            local_files=local,
        )
        assert (route["segments"][0]["route"], place["place"], local) == ("Market Street", "Town Hall", 0)


def load(home: Home) -> None:
    """Each client loads a page or pans the map about once a second, and uploads a sample now and then."""
    samples, times_s, statuses, tokens = samples_of(home), [], Counter[int](), []
    pages = [
        "",
        "map/features?bbox=-20.002,35.999,-19.994,36.004&zoom=17",
        "map/search?name=o",
        "api/places/1/",
        "map/views/1.jpg",
    ]
    with home.serving(GEOPLACE_PROXIES="1") as server:

        def client(number: int) -> None:
            chance, session, deadline = random.Random(number), requests.Session(), time.monotonic() + LOAD_S
            session.headers["X-Forwarded-For"] = f"127.0.1.{number}"  # so that each has its own limits
            while time.monotonic() < deadline:
                time.sleep(chance.uniform(0.5, 1.5))
                if chance.random() < 0.015:
                    path = chance.choice(samples)
                    response = session.post(
                        f"{server.address}api/queries/", files={"file": (path.name, path.read_bytes())}
                    )
                    tokens.extend([response.json()["token"]] if response.ok else [])
                else:
                    response = session.get(server.address + chance.choice(pages))
                    times_s.append(response.elapsed.total_seconds())
                statuses[response.status_code] += 1

        with ThreadPoolExecutor(CLIENTS) as pool:
            list(pool.map(client, range(CLIENTS)))
        done = sum(finished(server.address, f"queries/{token}")["status"] == "done" for token in tokens)
    median_ms, p95_ms = (round(1000 * value) for value in np.quantile(times_s, [0.5, 0.95]))
    report(
        f"{CLIENTS} clients",
        statuses=dict(statuses),
        accepted=len(tokens),
        answered=done,
        median_ms=median_ms,
        p95_ms=p95_ms,
    )
    assert max(statuses) < 500
    assert done == len(tokens)


DRILLS: dict[str, Callable[[Home], None]] = {
    drill.__name__: drill for drill in (backup, hosts, full_disk, faults, load)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="geoplace-drills-") as scratch:
        Path(scratch).chmod(0o711)
        start, demo = time.monotonic(), Home(Path(scratch, "demo"))
        with demo.serving("demo"):
            report("demo", up_after_s=round(time.monotonic() - start))
        for name in sys.argv[1:] or DRILLS:
            DRILLS[name](demo)
