"""Servers from conda-forge, each running for the length of a block."""

import json
import os
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import boto3

from geoplace.foundation import programs
from tests.programs import wait_for

QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(*command, stop=signal.SIGINT, port=None, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            wait_for(lambda: port is None or is_open(port))
            yield
        finally:
            process.send_signal(stop)


@contextmanager
def postgres(packages=programs.SERVERS):
    """Yields its port, and a function that runs SQL as the superuser `admin`. Other roles need their passwords."""
    folder, port = programs.bin_folder(packages), free_port()
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.chmod(scratch, 0o777)
        options = QUIET | {"cwd": scratch} | ({"user": "nobody"} if os.geteuid() == 0 else {})
        subprocess.run([folder / "initdb", "-U", "admin", "-E", "UTF8", "data"], check=True, **options)
        Path(scratch, "data/pg_hba.conf").write_text("host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 md5")
        where = ["-h", "127.0.0.1", "-p", str(port)]

        def sql(statement, database="postgres"):
            subprocess.run([folder / "psql", *where, "-U", "admin", "-qc", statement, database], check=True)

        with running(folder / "postgres", "-D", "data", *where, "-k", scratch, **options):
            wait_for(lambda: subprocess.run([folder / "pg_isready", *where], **QUIET).returncode == 0)
            yield port, sql


@contextmanager
def redis():
    program, port = programs.bin_folder(programs.SERVERS) / "redis-server", free_port()
    with running(program, "--bind", "127.0.0.1", "--port", port, "--save", "", port=port, **QUIET):
        yield {"REDIS_URL": f"redis://127.0.0.1:{port}"}


@contextmanager
def s3():
    """SeaweedFS. Yields GeoPlace's settings for it, and the bucket."""
    port, secret = free_port(), os.urandom(12).hex()
    settings = {
        "GEOPLACE_S3_BUCKET": "geoplace",
        "GEOPLACE_S3_ENDPOINT": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": secret,
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    parts = [f"{name}.{kind}" for name in ("master", "volume", "filer") for kind in ("port", "port.grpc")]
    command = [programs.bin_folder(("seaweedfs",)) / "weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-s3", f"-s3.port={port}"]
    command += [f"-{part}={free_port()}" for part in (*parts, "s3.port.grpc")]
    with (
        tempfile.TemporaryDirectory() as scratch,
        running(*command, stop=signal.SIGKILL, port=port, env=os.environ | settings, cwd=scratch, **QUIET),
    ):
        keys = {"aws_access_key_id": "tests", "aws_secret_access_key": secret}
        store = boto3.resource("s3", endpoint_url=settings["GEOPLACE_S3_ENDPOINT"], **keys)
        yield settings, store.create_bucket(Bucket="geoplace")


@contextmanager
def https_proxy(address, folder):
    """Traefik, with a certificate for localhost. Yields its address, and the certificate to trust."""
    port, certificate, key = free_port(), folder / "site.crt", folder / "site.key"
    request = "req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    openssl = programs.bin_folder(programs.SERVERS) / "openssl"
    subprocess.run([openssl, *request.split(), "-keyout", key, "-out", certificate], check=True, **QUIET)
    routing = {
        "http": {
            "routers": {"site": {"rule": "PathPrefix(`/`)", "service": "site", "tls": {}}},
            "services": {"site": {"loadBalancer": {"servers": [{"url": address}]}}},
        },
        "tls": {"certificates": [{"certFile": str(certificate), "keyFile": str(key)}]},
    }
    (folder / "routing.yaml").write_text(json.dumps(routing))
    options = [f"--entryPoints.site.address=127.0.0.1:{port}", f"--providers.file.filename={folder / 'routing.yaml'}"]
    options += ["--global.checkNewVersion=false", "--global.sendAnonymousUsage=false"]
    with running(programs.bin_folder(("traefik",)) / "traefik", *options, stop=signal.SIGKILL, port=port, **QUIET):
        yield f"https://localhost:{port}/", str(certificate)
