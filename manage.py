#!/usr/bin/env python
"""Django's command line, with the embedded servers running for as long as the command does."""

import os
import sys

from django.core.management import execute_from_command_line

from geoplace.servers import embedded

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "geoplace.settings")
    with embedded.servers():
        execute_from_command_line(sys.argv)
