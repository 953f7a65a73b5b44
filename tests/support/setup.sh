# shellcheck shell=bash
# Package installation for samples/demo, tests/run and .ci/run, on Debian 12.

TOOLS="${XDG_CACHE_HOME:-$HOME/.cache}/vkdeps"

# install_debian PACKAGE...: installs those that are missing.
install_debian() {
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    echo "Installing ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_conda NAME ARGUMENT...: installs packages of conda-forge into $TOOLS/NAME, once.
install_conda() {
    [[ -e $TOOLS/$1/installed ]] && return
    micromamba create -y -q -p "$TOOLS/$1" -c conda-forge "${@:2}"
    touch "$TOOLS/$1/installed"
}

# Installs the tools of package.json into $TOOLS/javascript, whenever that has changed.
install_npm() {
    local wanted=tests/support/package.json folder=$TOOLS/javascript
    cmp -s "$wanted" "$folder/installed" && return
    mkdir -p "$folder"
    cp "$wanted" "$folder"
    npm install --loglevel=error --no-fund --no-audit --no-package-lock --engine-strict \
        --include=dev --prefix "$folder" >/dev/null
    cp "$wanted" "$folder/installed"
}

# What it takes, besides GCC 16 and CMake 4.4, to build the layer, the command and the samples, and
# to run them without a GPU. libgcc-12-dev has a libbacktrace.
install_build_packages() {
    install_debian ca-certificates libc6-dev libgcc-12-dev ninja-build pkgconf libjansson-dev \
        uthash-dev glslc libvulkan-dev mesa-vulkan-drivers
}

# build FOLDER CMAKE_OPTION...: shows the build's output only if it fails.
build() {
    local output
    echo "Building in $1/"
    # A folder that someone has configured already keeps its generator.
    output=$(CMAKE_GENERATOR=Ninja cmake -S . -B "$@" 2>&1 && cmake --build "$1" -j "$(nproc)" 2>&1) ||
        { echo "$output" >&2 && return 1; }
}
