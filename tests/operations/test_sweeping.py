import os
import subprocess
import sys

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from geoplace.core import storage
from geoplace.operations.sweeping import sweep

HOLDER = """
import tempfile, time
from geoplace.foundation import scratch
scratch.claim()
print(tempfile.mkstemp()[1], flush=True)
time.sleep(600)
"""


def test_what_no_row_owns_goes_but_another_databases_files_stay(catalogue):
    mark = storage.database_mark()
    gone = [f"{folder}/{mark}stray" for folder in ("places", "routes", "queries", "uploads")] + ["queries/old"]
    staying = ["routes/another-database", "queries/recent", "descriptors/graph"]
    for name in gone + staying:
        default_storage.save(name, ContentFile(b"?"))
    for name in ("queries/old", "routes/another-database"):
        os.utime(default_storage.path(name), (0, 0))
    sweep()
    owned = [name for model, column in storage.file_columns() for name in model.objects.values_list(column, flat=True)]
    assert list(filter(default_storage.exists, gone + staying + owned)) == staying + owned


def test_temporary_files_are_in_the_home_and_go_with_their_process(db):
    with subprocess.Popen([sys.executable, "-c", HOLDER], stdout=subprocess.PIPE, text=True) as holder:
        try:
            copy = holder.stdout.readline().strip()
            sweep()
            assert (copy.startswith(os.environ["GEOPLACE_HOME"]), os.path.exists(copy)) == (True, True)
        finally:
            holder.kill()
    sweep()
    assert not os.path.exists(copy)
