# shellcheck shell=dash
# Helpers for the test scripts that run in a guest. This file is put in front of each script.
failed=0
verdict() {
  if [ "$2" = 0 ]; then echo "ok      $1"; else echo "FAILED  $1" && failed=1; fi
}
finish() { exit $failed; }
