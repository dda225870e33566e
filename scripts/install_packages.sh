#!/bin/sh
# Installs the missing Debian 12 packages of one group, `build`, `test` or `lint`.
# On another system it only names them.
set -eu

case "${1:-}" in
  build)
    packages="g++ cmake ninja-build ccache llvm-19-dev libfmt-dev libcli11-dev nlohmann-json3-dev libgtest-dev
      libgmock-dev librapidcheck-dev libmpfr-dev libopenblas-dev libeigen3-dev libzip-dev libpcre2-dev zlib1g-dev
      libboost-context-dev libopenmpi-dev openmpi-bin libzstd-dev"
    ;;
  test)
    packages="pkgconf python3-dev python3-venv graphviz qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross dataset-fashion-mnist
      ocl-icd-libopencl1 pocl-opencl-icd oclgrind opencl-c-headers clang-19 libclang-rt-19-dev libamdhip64-dev"
    ;;
  lint) packages="clang-format-19 clang-tidy-22" ;;
  *)
    echo "usage: $0 build|test|lint" >&2
    exit 2
    ;;
esac

if ! grep -qsx 'ID=debian' /etc/os-release || ! grep -qsx 'VERSION_ID="12"' /etc/os-release; then
  echo "This is not Debian 12, so nothing is installed. Cotan needs your system's equivalents of:" $packages
  exit 0
fi

missing=""
for package in $packages; do
  dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

as_root=""
[ "$(id -u)" -eq 0 ] || as_root=sudo
echo "Installing with ${as_root:+sudo }apt-get:$missing"
if [ -n "$as_root" ] && ! command -v sudo >/dev/null; then
  echo "There is no sudo here. Install them as root, then try again." >&2
  exit 1
fi
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
