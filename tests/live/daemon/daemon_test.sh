# shellcheck shell=dash
# shellcheck disable=SC2016,SC2319 # jq's variables are quoted, and a test's status is the verdict
# Runs in a guest of two CPUs that was booted with cpusched=ule ule.slice=7; see tools/ci/check-daemon.
is() { [ "$(cat /sys/kernel/sched_ext/state)" = "$1" ]; }
# becomes STATE TENTHS-OF-A-SECOND
becomes() {
  for _ in $(seq "$2"); do
    is "$1" && return
    sleep 0.1
  done
  is "$1"
}
status_is() { plugsched status --format json | jq -e "$1" >/dev/null; }
start() {
  rm -f log
  plugsched daemon "$@" 2>log &
  daemon=$!
  until grep -qs plugsched: log; do sleep 0.1; done
}

is enabled && status_is '.scheduler == "ule" and .tunables.slice == 7 and (.tasks | length > 1)'
verdict "the boot line chooses the scheduler and its tunables" $?
plugsched set ule.slice=9 && ! plugsched set ule.slice=-1 2>/dev/null && status_is '.tunables.slice == 9'
verdict "root changes a tunable, and a bad value changes nothing" $?
mkdir -p /etc && echo 'guest:x:1000:1000::/:/bin/sh' >/etc/passwd
su guest -c 'plugsched status >/dev/null && plugsched set cpusched=cfs' 2>&1 | grep -q 'only root'
verdict "another user may look, but change nothing" $?

kill "$(cat /run/plugsched.pid)"
becomes disabled 20
verdict "SIGTERM ends it" $?

# A pair of hogs on one CPU, and a pair of equals on the other. Emulation is too slow for 1,000 ticks a second.
start cpusched=ule --hz 100
cat >pair.toml <<END
duration = "10s"
hz = 100
machine.cpus = 2
task = [{ name = "a", cpus = [1], do = ["run forever"] }, { name = "b", cpus = [1], nice = 10, do = ["run forever"] },
        { name = "equal", count = 2, cpus = [0], do = ["run forever"] }]
END
splits_as_expected() {
  taskset -c 0 worker 10000 0 0 >equals &
  found=$(taskset -c 1 worker 10000 0 10 | jq -s '100 * .[0] / add | round')
  wait $!
  equal=$(jq -s '100 * .[0] / add | round' equals)
  is enabled && jq -ne "($found - $expected | fabs) <= 3 and ($equal - 50 | fabs) <= 3" >/dev/null
}
for scheduler in $(plugsched list --format json | jq -r '.schedulers[].name'); do
  plugsched set "cpusched=$scheduler"
  expected=$(plugsched run pair.toml "cpusched=$scheduler" --format json | jq '[.tasks[0, 1].run_ns] | 100 * .[0] / add | round')
  # A busy host can stall the guest for a good part of one try.
  splits_as_expected || splits_as_expected
  verdict "$scheduler gives $found% and $equal%, against the simulator's $expected% and 50%" $?
done

worker 4000 0 0 0 0 0 >/dev/null &
lines=$(for _ in $(seq 150); do seq 3 | wc -l & done | wc -l)
for scheduler in ule cfs ingosched 4bsd eevdf; do plugsched set cpusched=$scheduler; done
worker -exec sleep 0.1
wait $!
[ "$lines" = 150 ] && is enabled
verdict "a fork storm, and switching under load" $?
kill "$daemon" && wait "$daemon"

start cpusched=/bin/unruly.so
worker 5000 0 0 0 >/dev/null
is enabled && status_is '.rescues > 0'
verdict "a plugin that starves a task is not ejected" $?
kill -KILL "$daemon"
becomes disabled 3
verdict "after SIGKILL the kernel's scheduler is back at once" $?

start cpusched=cfs
kill -STOP "$daemon"
becomes disabled 60 && kill -CONT "$daemon" && ! wait "$daemon" && grep -q stopped log
verdict "after SIGSTOP it is back in seconds, and the log says why" $?

for fault in crashes:crashed hangs:hung exits:called names_nobody:exist; do
  plugsched daemon cpusched=/bin/unruly.so "unruly.vice=${fault%:*}" 2>log &
  sleep 2
  wait $!
  [ $? = 3 ] && becomes disabled 3 && grep -q "${fault#*:}" log
  verdict "a plugin that ${fault%:*}" $?
done
finish
