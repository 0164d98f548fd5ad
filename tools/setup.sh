# shellcheck shell=bash
# Installs what the other scripts need, once. Sourced by run, bench/run and .ci/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Large downloads live outside the checkout, so that several checkouts share them.
cache=${POMONA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pomona}

# need_packages NAME...
need_packages() {
  local installed sudo=()
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -c '^installed$' || true)
  ((installed >= $#)) && return
  echo "Installing system packages" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >&2
}

# need_python NAME PIP_ARGUMENT... makes the virtual environment $cache/NAME. The arguments are
# noted after a successful install, so a changed list or a broken-off download is installed again.
need_python() {
  local environment=$cache/$1
  shift
  [[ -f $environment/installed && $(<"$environment/installed") == "$*" ]] && return
  need_packages python3-venv ca-certificates
  echo "Installing into $environment" >&2
  /usr/bin/python3 -m venv --clear "$environment"
  "$environment/bin/pip" install --quiet --no-cache-dir "$@" >&2
  echo "$*" >"$environment/installed"
}

# Sets torch_dir: POMONA_TORCH_DIR if the user has a LibTorch, or else the one in PyTorch's wheel.
need_libtorch() {
  torch_dir=${POMONA_TORCH_DIR:-}
  [[ -n $torch_dir ]] && return
  # The wheel asks for gigabytes of CUDA libraries, but its CPU library links only these two.
  need_python libtorch --no-deps torch==2.11.0 nvidia-cuda-runtime==13.0.96 nvidia-cuda-cupti==13.0.85
  torch_dir=$(echo "$cache"/libtorch/lib/python3*/site-packages/torch)
}

# build TARGET... [-DOPTION=VALUE]... It is silent when there is nothing to do.
build() {
  need_packages ccache clang-19 cmake fonts-dejavu-core fonts-droid-fallback libcli11-dev \
    libexif-dev libfmt-dev libfontconfig-dev libfreetype-dev libheif-dev libhwy-dev libjpeg-dev \
    libonnx-dev libopencv-imgproc-dev libprotobuf-dev libspng-dev libutfcpp-dev libxxhash-dev \
    libyaml-cpp-dev libzip-dev ninja-build nlohmann-json3-dev pkgconf
  local word targets=() options=() stale=
  [[ -f $root/build/build.ninja ]] || stale=yes
  for word in "$@"; do
    if [[ $word == -D* ]]; then
      options+=("$word")
      grep -sqxF "${word#-D}" "$root/build/CMakeCache.txt" || stale=yes
    else
      targets+=("$word")
    fi
  done
  mkdir -p "$root/build"
  (
    flock 9 # two commands started together must not both build
    [[ -z $stale ]] || cmake -S "$root" --preset release --log-level=WARNING "${options[@]}" >/dev/null
    # Compiling a file takes up to a gigabyte, and robots have more cores than gigabytes.
    jobs=$(awk -v cores="$(nproc)" '/MemTotal/ {n = int($2 / 1e6); print (n < 1 ? 1 : n < cores ? n : cores)}' /proc/meminfo)
    ninja -C "$root/build" -j "$jobs" "${targets[@]}" |
      sed -uE '/Entering directory|Re-checking globbed|no work to do/d' >&2
  ) 9>"$root/build/.lock"
}

need_test_python() {
  need_python tests numpy onnx onnxruntime pillow pycocotools pytest safetensors
}

# build_tests [-DOPTION=VALUE]...
build_tests() {
  need_packages libgmock-dev libgtest-dev
  need_libtorch
  build all "-DPOMONA_TORCH_DIR:PATH=$torch_dir" -DPOMONA_TESTS:BOOL=ON "$@"
}
