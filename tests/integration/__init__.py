"""GeoPlace with real outside servers, all on loopback. `make test-integration` runs these."""
