from pathlib import Path

import yaml


def test_the_password_is_in_no_url():
    services = yaml.safe_load((Path(__file__).parents[2] / "compose.yaml").read_text())["services"]
    for name in ("web", "worker"):
        holders = [key for key, value in services[name]["environment"].items() if "POSTGRES_PASSWORD" in value]
        assert holders == ["PGPASSWORD"]
