"""The PostgreSQL and Redis that GeoPlace runs for itself when it is given none, and the process supervisor."""
