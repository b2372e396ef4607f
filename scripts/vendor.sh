#!/bin/sh
# Copy the JavaScript libraries that the pages use into static/, each with its licence. Needs npm.
set -eu
vendor="$(cd "$(dirname "$0")/.." && pwd)/static/vendor"
scratch="$(mktemp -d)"
trap 'rm -r "$scratch"' EXIT

copy() {
  package="$1" target="$2"
  shift 2
  rm -rf "$target" "$scratch/package"
  mkdir -p "$target"
  tar -xzf "$scratch/$(cd "$scratch" && npm pack --silent "$package")" -C "$scratch"
  for file in "$@"; do cp -r "$scratch/package/$file" "$target"; done
}

copy leaflet@1.9.4 "$vendor/leaflet" LICENSE dist/leaflet.js dist/leaflet.css dist/images
copy @geoman-io/leaflet-geoman-free@2.20.2 "$vendor/geoman" LICENSE dist/leaflet-geoman.min.js dist/leaflet-geoman.css
copy axe-core@4.14.1 "$vendor/../../tests/browser/vendor/axe-core" LICENSE axe.min.js
