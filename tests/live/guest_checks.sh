# shellcheck shell=dash
# What the tests in a guest begin with.
failed=0
verdict() {
  if [ "$2" = 0 ]; then echo "ok      $1"; else echo "FAILED  $1" && failed=1; fi
}
finish() { exit $failed; }
