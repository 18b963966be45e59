# shellcheck shell=bash
# Fetches Debian packages of any architecture into a cache, without installing them or touching
# apt's own state. It uses the host's package sources and needs no root. Source it from bash.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/linefill

# private apt-get|apt-cache ARCH WORD...: runs apt as on an empty system of that architecture.
private() {
    "$1" -oAPT::Architecture="$2" -oAPT::Architectures="$2" -oDir::State::Lists="$scratch/$2/lists" \
        -oDir::State::status=/dev/null -oDir::Cache="$scratch/$2" -oDebug::NoLocking=true \
        -oAPT::Sandbox::User="$(id -un)" -oAcquire::Languages=none -oAcquire::Retries=3 "${@:3}"
}

# update ARCH: fetches the package lists. A source that has none for ARCH is no failure.
update() {
    mkdir -p "$scratch/$1/lists/partial" "$scratch/$1/archives/partial"
    private apt-get "$1" -qq update 2>"$scratch/update.log" || cat "$scratch/update.log" >&2
}

# download ARCH PACKAGE...: leaves the packages in $scratch.
download() {
    (cd "$scratch" && private apt-get "$1" -qq download "${@:2}")
}

# cached NAME FUNCTION: prints the path of that folder in the cache. If it is missing, FUNCTION first
# fills $root with its content. Of several callers one fetches, and none sees half a result.
cached() {
    local folder=$cache/$1
    mkdir -p "$(dirname "$folder")"
    exec 9>"$folder.lock"
    flock 9
    if [ ! -d "$folder" ]; then
        echo "Fetching Debian packages into $folder" >&2
        scratch=$folder.partial root=$folder.partial/root
        rm -rf "$scratch"
        mkdir -p "$root"
        "$2" >&2
        mv "$root" "$folder"
        rm -rf "$scratch"
    fi
    echo "$folder"
}
