# shellcheck shell=bash
# Shared by the scripts. Programs are fetched into a cache folder, not onto the system, so root is not needed.

cache=${ROWFOLD_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rowfold}

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# need PROGRAM ADVICE stops unless PROGRAM is on the PATH.
need() { command -v "$1" >/dev/null || die "$1 is not installed: $2"; }

# cached NAME COMMAND... runs `COMMAND... $cache/NAME` unless an earlier run filled that folder.
cached() {
  local folder=$cache/$1
  shift
  [ -e "$folder/.complete" ] && return
  mkdir -p "$cache"
  (
    flock 9
    [ -e "$folder/.complete" ] && exit
    echo "getting $folder"
    rm -rf "$folder"
    "$@" "$folder"
    touch "$folder/.complete"
  ) 9>"$folder.lock" >&2 </dev/null
}

# conda_forge PACKAGE... FOLDER
conda_forge() {
  need micromamba "see https://mamba.readthedocs.io"
  micromamba create --yes --quiet --prefix "${!#}" --channel conda-forge "${@:1:$#-1}"
}

# pypi REQUIREMENT... FOLDER makes a virtual environment.
pypi() {
  need python3 "install Python 3.11 or later"
  python3 -m venv "${!#}"
  "${!#}/bin/pip" install --quiet --disable-pip-version-check "${@:1:$#-1}"
}

# go_module PACKAGE@VERSION FOLDER
go_module() { GOBIN=$2/bin go install "$1"; }

# maven POM [OPTION...] FOLDER copies the jars that POM depends on.
maven() {
  need mvn "install Maven and JDK 17"
  mvn --batch-mode --quiet --file "${@:1:$#-1}" dependency:copy-dependencies -DoutputDirectory="${!#}"
}

# debian PACKAGE... FOLDER unpacks packages, and those they need that the system lacks.
# No package script runs, so no service starts.
debian() {
  need apt-get "install ${*:1:$#-1} with this system's package manager"
  local folder=${!#} archive
  local apt=(apt-get -qq -o Debug::NoLocking=1 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State::Lists="$folder/apt/lists" -o Dir::Cache="$folder/apt")
  mkdir -p "$folder"/apt/{lists,archives}/partial
  "${apt[@]}" update
  "${apt[@]}" install --download-only --reinstall --no-install-recommends "${@:1:$#-1}"
  for archive in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$archive" "$folder"; done
  rm -r "$folder/apt"
}

# running PIDFILE TEXT succeeds if the process lives and has TEXT in its command line, as ids are reused.
running() { [ -f "$1" ] && grep -qsaF -- "$2" "/proc/$(head -n 1 "$1")/cmdline"; }

# stop SIGNAL PIDFILE TEXT ends a running process and waits for it.
stop() {
  if running "$2" "$3"; then kill "-$1" "$(head -n 1 "$2")"; fi
  while running "$2" "$3"; do sleep 0.1; done
  rm -f "$2"
}
