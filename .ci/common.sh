# Shared by the scripts beside it: a scratch directory, and settings that make a run repeatable.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# An empty cache, so that every run installs Julia and precompiles as a first use does.
export PYBANDIT_CACHE=$work/cache
# juliacall may download nothing, so setup falls back on the embedded host.
export PYTHON_JULIAPKG_OFFLINE=yes
# Users' output is buffered, which changes the order of what a subprocess prints.
unset PYTHONUNBUFFERED
# uv compiles nothing, so without cached bytecode every subprocess would compile its imports again.
unset PYTHONDONTWRITEBYTECODE
if [[ -d ../shared/data ]]; then
    PYBANDIT_TEST_DATA=$(cd ../shared/data && pwd)
    export PYBANDIT_TEST_DATA
fi

step() { printf '\n== %s (at %d s)\n' "$1" "$SECONDS"; }
