# shellcheck shell=bash
# Functions that the scripts in tools share, to install missing packages and to build. They print only to
# standard error, so that a script's standard output holds only its results.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# Each entry is a Debian package, followed by a command or <header> that shows whether it is installed in some
# other way. A - means that only the package will do.
build_needs=(
  'g++ c++'
  'cmake cmake'
  'ninja-build ninja'
  'libabsl-dev <absl/status/statusor.h>'
  'libarchive-dev <archive.h>'
  'libbpf-dev <bpf/btf.h>'
  'libelf-dev <gelf.h>'
  'libboost-program-options-dev -'
  'libprotozero-dev <protozero/pbf_reader.hpp>'
  'libtomlplusplus-dev <toml++/toml.h>'
  'libutf8proc-dev <utf8proc.h>'
  'rapidjson-dev <rapidjson/reader.h>'
  'zlib1g-dev <zlib.h>'
  'doctest-dev <doctest/doctest.h>'
)

sched_ext_needs=('clang-19 clang-19')
# shellcheck disable=SC2034  # for the scripts that source this
sanitizer_needs=('clang-19 clang-19' 'libclang-rt-19-dev -' 'llvm-19 llvm-symbolizer-19' 'lld-19 ld.lld-19')
# shellcheck disable=SC2034
portable_needs=('clang-19 clang-19' 'libc++-19-dev -' 'libc++abi-19-dev -')

has_apt() { command -v apt-get >/dev/null; }

# macOS has no nproc.
cpu_count() { nproc 2>/dev/null || getconf _NPROCESSORS_ONLN; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

is_present() {
  local package=$1 sign=$2
  case $sign in
    -) is_installed "$package" ;;
    \<*) is_installed "$package" ||
      printf '#if !__has_include(%s)\n#error\n#endif\n' "$sign" | c++ -E -x c++ - >/dev/null 2>&1 ;;
    *) command -v "$sign" >/dev/null ;;
  esac
}

can_install() { has_apt && { ((EUID == 0)) || command -v sudo >/dev/null; }; }
is_offered() { [[ $(LC_ALL=C apt-cache policy "$1" 2>/dev/null) == *'Candidate: '[0-9]* ]]; }

apt_get() {
  set -- env DEBIAN_FRONTEND=noninteractive apt-get "$@"
  ((EUID == 0)) || set -- sudo "$@"
  "$@" </dev/null >&2
}

apt_install() { apt_get install -y -qq --no-install-recommends "$@"; }
announce_installation() { echo "Installing with $( ((EUID == 0)) || echo 'sudo ')apt-get: $*" >&2; }

# Says what to do about packages that this system's apt-get does not offer, and exits.
refuse_not_offered() {
  echo "error: this system's apt-get does not offer: $*" >&2
  echo "Debian 12 has every package, and Ubuntu has those of the simulator from 24.04." >&2
  echo "On an older system, install them from their sources into /usr/local, and run this again." >&2
  if [[ $* == *libtomlplusplus-dev* ]]; then
    echo "For toml++ 3.3 or later:" >&2
    echo "  git clone --depth 1 --branch v3.4.0 https://github.com/marzer/tomlplusplus" >&2
    echo "  cmake -S tomlplusplus -B tomlplusplus/build && sudo cmake --install tomlplusplus/build" >&2
  fi
  exit 2
}

install_missing() {
  local need package missing=() offered=() not_offered=()
  for need in "$@"; do
    is_present "${need% *}" "${need#* }" || missing+=("${need% *}")
  done
  ((${#missing[@]} > 0)) || return 0

  if ! can_install; then
    echo "error: these are missing, and there is no apt-get or no sudo to install them with." >&2
    echo "Install them, or what your system calls them: ${missing[*]}" >&2
    exit 2
  fi
  announce_installation "${missing[@]}"
  # One unreachable source need not stop the installation.
  apt_get update -qq || true
  for package in "${missing[@]}"; do
    if is_offered "$package"; then
      offered+=("$package")
    else
      not_offered+=("$package")
    fi
  done
  ((${#offered[@]} == 0)) || apt_install "${offered[@]}"
  ((${#not_offered[@]} == 0)) || refuse_not_offered "${not_offered[@]}"
}

# Without apt-get, only CMake knows where to look for the libraries, so it is left to find what is missing.
install_build_needs() {
  if ! has_apt; then
    { command -v cmake && command -v ninja; } >/dev/null || refuse_without_apt
    return
  fi
  install_missing "${build_needs[@]}"
  # The build can do without Chart.js, so it is asked for only before the first configuration.
  if [[ ! -f $root/build/CMakeCache.txt && -z ${PLUGSCHED_CHART_JS:-} ]] && can_install && ! is_installed libjs-chart.js; then
    announce_installation libjs-chart.js
    apt_install libjs-chart.js || echo "Going on without it." >&2
  fi
}

# Says how to install what the build needs on a system without apt-get, and exits.
refuse_without_apt() {
  echo "error: the build could not be configured. If something is missing, this is what it needs:" >&2
  case $(uname -s) in
    FreeBSD) echo "  pkg install cmake ninja abseil boost-libs tomlplusplus rapidjson protozero utf8proc doctest" ;;
    Darwin) echo "  brew install cmake ninja abseil boost tomlplusplus rapidjson protozero utf8proc libarchive doctest" ;;
    *) echo "  a C++20 compiler, CMake, Ninja, and the headers and libraries of Abseil, Boost, toml++, RapidJSON," &&
      echo "  protozero, utf8proc, libarchive, zlib and doctest" ;;
  esac >&2
  exit 2
}

# configure PRESET DIRECTORY [CMAKE OPTIONS...]: without options, an existing build is left as it is.
configure() {
  local preset=$1 directory=$root/$2
  shift 2
  if [[ -f $directory/build.ninja || -f $directory/Makefile ]]; then
    (($# > 0)) || return 0
  else
    set -- -G Ninja "$@"
  fi
  cmake -S "$root" --preset "$preset" --log-level=WARNING "$@" >&2 && return
  has_apt || refuse_without_apt
  exit 2
}

# build TARGET: builds it in build/. Only the first build, or a build that fails, prints anything.
build() {
  install_build_needs
  mkdir -p "$root/build"
  (
    # The lock stops two scripts from building at the same time.
    if command -v flock >/dev/null; then flock 9; fi
    if [[ -n ${PLUGSCHED_CHART_JS:-} ]] && ! cmp -s "$PLUGSCHED_CHART_JS" "$root/build/page/chart.min.js"; then
      [[ $PLUGSCHED_CHART_JS == /* ]] || PLUGSCHED_CHART_JS=$PWD/$PLUGSCHED_CHART_JS
      configure release build -DPLUGSCHED_CHART_JS="$PLUGSCHED_CHART_JS"
    fi
    configure release build
    if [[ ! -x $root/build/plugsched ]]; then
      echo "Building plugsched; the first time takes two or three minutes." >&2
      cmake --build "$root/build" --target "$1" --parallel "$(cpu_count)" >&2
    elif ! log=$(cmake --build "$root/build" --target "$1" --parallel "$(cpu_count)" 2>&1); then
      echo "$log" >&2
      exit 2
    fi
  ) 9>"$root/build/.lock"
}

# on_one_cpu COMMAND...: runs it on one CPU and with a timeout. Use this for every command that
# schedules real processes.
on_one_cpu() { timeout -k 2 60 taskset -c "$(taskset -cp $$ | grep -o '[0-9]*$')" "$@"; }

# lacks_privilege PROGRAM: succeeds if `PROGRAM exec` is refused because it needs root. Any other failure
# does not count.
lacks_privilege() { [[ $(on_one_cpu "$1" exec -- true 2>&1) == *'needs root'* ]]; }

# Adds the daemon's sched_ext driver to build/. It needs clang and libbpf, so it is off by default.
# A build that was configured without PLUGSCHED_LIVE stays as it is.
enable_sched_ext() {
  install_build_needs
  if has_apt; then install_missing "${sched_ext_needs[@]}"; fi
  ! grep -qsE '^PLUGSCHED_(SCHED_EXT:BOOL=ON|LIVE:BOOL=OFF)' "$root/build/CMakeCache.txt" || return 0
  configure release build -DPLUGSCHED_SCHED_EXT=ON
}
