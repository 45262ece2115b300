# shellcheck shell=bash
# Boots a kernel in QEMU with no network, with busybox, plugsched and the shipped configs.

guest_cache=${XDG_CACHE_HOME:-$HOME/.cache}/plugsched
guest_needs=('qemu-system-x86 qemu-system-x86_64' 'busybox-static busybox' 'cpio cpio')

# Prints the path of Debian's own kernel. It is fetched once, and not installed.
stock_kernel() {
  local kernel=$guest_cache/vmlinuz-debian package download
  if [[ ! -f $kernel ]]; then
    mkdir -p "$guest_cache"
    download=$(mktemp -d "$guest_cache/download.XXXXXX")
    package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ { print $2 }')
    (cd "$download" && apt-get download -qq "$package" && dpkg-deb --extract ./*.deb .) >&2
    mv "$download"/boot/vmlinuz-* "$kernel"
    rm -rf "$download"
  fi
  echo "$kernel"
}

# add_program TREE PROGRAM: copies it to /bin, with the libraries that it needs.
add_program() {
  cp "$2" "$1/bin/"
  { ldd "$2" 2>/dev/null || true; } | { grep -o '/[^ ]*' || true; } | xargs -r cp -L --parents -t "$1"
}

# boot_guest KERNEL QEMU-SMP SECONDS BOOT-WORDS COMMAND [PROGRAM...]
# Prints what the shell command does, and returns its status; or 125 if it never ended.
boot_guest() (
  local kernel=$1 smp=$2 seconds=$3 words=$4 command=$5 scratch program
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  mkdir -p "$scratch"/tree/{bin,dev,proc,run,sys,tmp,share/plugsched}
  for program in "$(command -v busybox)" "${root:?}/build/plugsched" "${@:6}"; do
    add_program "$scratch/tree" "$program"
  done
  cp -r "$root/configs" "$scratch/tree/share/plugsched"
  printf '%s\n' "$command" >"$scratch/tree/command"
  install "$root/tools/guest-init" "$scratch/tree/init"
  (cd "$scratch/tree" && find . | cpio --quiet -o -H newc >../initrd)

  timeout --foreground "$seconds" qemu-system-x86_64 -accel tcg,thread=multi -cpu qemu64 -smp "$smp" -m 1024 \
    -nodefaults -nic none -display none -no-reboot -kernel "$kernel" -initrd "$scratch/initrd" \
    -serial "file:$scratch/console" -serial stdio -serial "file:$scratch/status" \
    -append "console=ttyS0 quiet panic=-1 $words" </dev/null || true
  if ! grep -qs '^[0-9]' "$scratch/status"; then
    echo "error: the guest did not finish within $seconds s. Its console ends:" >&2
    tail -n 30 "$scratch/console" >&2
    exit 125
  fi
  exit "$(tr -dc 0-9 <"$scratch/status")"
)
