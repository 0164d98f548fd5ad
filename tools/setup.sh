# shellcheck shell=bash
# Installs what the other scripts need, once. Sourced by run, bench/run and .ci/run.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Large downloads live outside the checkout, so that several checkouts share them.
cache=${POMONA_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pomona}

nanobind=nanobind==3.1.0
mapfile -t build_packages <"$root/cmake/packages.txt"

# need_packages NAME...
need_packages() {
  local installed sudo=()
  installed=$(dpkg-query -W -f '${db:Status-Status}\n' "$@" 2>/dev/null | grep -c '^installed$' || true)
  ((installed >= $#)) && return
  echo "Installing system packages" >&2
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" apt-get update -qq >&2
  # After Debian 12, the decoder for phones' HEIC photos is a package of its own.
  if [[ " $* " == *" libheif-dev "* ]] && apt-cache show libheif-plugin-libde265 &>/dev/null; then
    set -- "$@" libheif-plugin-libde265
  fi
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

# Sets torch_options, for `build`. LibTorch is POMONA_TORCH_DIR if the user has one, or else the one
# in PyTorch's wheel. CUDA comes with it where there is a GPU, or as POMONA_CUDA says with 1 or 0.
need_libtorch() {
  local cuda=${POMONA_CUDA:-0} folder=${POMONA_TORCH_DIR:-} name=libtorch
  [[ -z ${POMONA_CUDA:-}$folder && $(nvidia-smi -L 2>/dev/null) == GPU* ]] && cuda=1
  need_packages libgloo-dev
  if [[ -z $folder ]]; then
    if ((cuda)); then
      name=libtorch-cuda
      need_python $name torch==2.16.0 nvidia-cuda-crt==13.2.86 nvidia-cuda-cccl==13.2.86
    else
      # The wheel asks for gigabytes of CUDA libraries, but its CPU library links only these two.
      need_python $name --no-deps torch==2.16.0 nvidia-cuda-runtime==13.2.86 nvidia-cuda-cupti==13.2.86
    fi
    folder=$(echo "$cache/$name"/lib/python3*/site-packages/torch)
  fi
  ((cuda)) || rm -f "$root/build/lib/libpomona_cuda.so" # it would belong to another LibTorch
  torch_options=("-DPOMONA_TORCH_DIR:PATH=$folder" "-DPOMONA_CUDA:BOOL=$cuda")
}

# build TARGET... [-DOPTION=VALUE]... It is silent when there is nothing to do.
build() {
  need_packages "${build_packages[@]}"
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

build_trainer() {
  need_libtorch
  build pomona pomona_torch "${torch_options[@]}"
}

need_video() { need_packages libavdevice-dev libsdl2-dev libswscale-dev; }

build_video() {
  need_video
  build pomona pomona_video_module -DPOMONA_VIDEO:BOOL=ON
}

need_peer_trainers() {
  need_packages libgl1 libglib2.0-dev # for their OpenCV
  need_python trainers torch==2.16.0 torchvision==0.29.2 yolov5==7.0.14 ultralytics psutil pyyaml \
    'huggingface_hub<0.25' 'setuptools<80'
}

need_test_python() {
  # Ubuntu has Chromium only as a snap. Without it, the report's test in a browser is skipped.
  if grep -qx ID=debian /etc/os-release; then need_packages chromium-driver; fi
  need_packages ffmpeg strace
  need_python tests numpy onnx onnxruntime pillow pycocotools pytest safetensors selenium
}

build_tests() {
  need_packages libgmock-dev libgtest-dev
  need_libtorch
  need_packages python3-dev
  need_python bindings "$nanobind"
  need_video
  build all "${torch_options[@]}" -DPOMONA_VIDEO:BOOL=ON -DPOMONA_PYTHON:BOOL=ON \
    "-DPython_EXECUTABLE:FILEPATH=$cache/bindings/bin/python" -DPOMONA_TESTS:BOOL=ON ${CI:+-DPOMONA_WERROR:BOOL=ON}
}
