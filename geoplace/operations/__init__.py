"""Running an installation: start-up, backups, health and evaluation."""
