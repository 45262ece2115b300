#include "tests/live/privilege.h"

namespace plugsched {
namespace {

TEST_CASE_FIXTURE(LiveShell, "a recording has the command's tree by name, and no other name") {
  if (!Allows("record -o probe -- true")) return;
  Output("cp \"$(command -v sleep)\" secret");
  Output("(for i in 1 2 3 4 5 6; do ./secret 0.03; done) & " + program +
         "record -o t -- sh -c 'sleep 0.1; seq 9999 | sort | cksum'; wait");
  CHECK_FALSE(Read("t") == Has{"secret"});
  const std::string imported = Output("plugsched import t");
  for (const std::string name : {"sleep", "seq", "sort", "cksum"})
    CHECK(imported == Has{"name = \"" + name + "\"\nforked"});
  CHECK(imported == Has{"cpus = 1\n"});
  CHECK_FALSE(imported == Has{"name = \"other"});
}

TEST_CASE_FIXTURE(LiveShell,
                  "record passes on the command's status and signals, and leaves nothing behind") {
  if (!Allows("record -o probe -- true")) return;
  CHECK((*this)(program + "record -o t -- sh -c 'exit 7'").status == 7);
  // This command outlives its recording.
  CHECK((*this)(program + "record -o t --duration 50ms -- sh -c 'rm t; " +
                "until [ -e t ]; do sleep 0.02; done; exit 8'")
            .status == 8);
  CHECK((*this)(program + "record -o absent -- ./absent").status == 127);
  CHECK((*this)(program + "record -o stopped -- sh -c 'kill $PPID; exec sleep 9'").status ==
        128 + SIGTERM);
  CHECK(Read("stopped") == Has{"sched_switch"});
  const std::string mounts = Output("grep -c tracefs /proc/mounts || true");
  CHECK((*this)(program + "record -o killed -- sh -c 'kill -9 $PPID'").status == 128 + SIGKILL);
  CHECK(Output("grep -c tracefs /proc/mounts || true") == mounts);
  CHECK(Output("ls -A") == ".err\n.out\nbuild\nconfigs\nprobe\nstopped\nt\ntools\n");
}

TEST_CASE_FIXTURE(LiveShell,
                  "a recording says why tasks slept, what ended them, and their policy") {
  if (!Allows("record -o probe -- true")) return;
  Output(program + "record -o t -- sh -c 'chrt -b 0 sleep 9 & sleep 0.2; kill $!; wait'");
  CHECK(Read("t") == Has{"policy=batch cpus=" + cpu});
  if (Read("t") == Has{" missing="}) return;
  CHECK(Read("t") == Has{"wait_end: kind=sleep timed_out=1 timeout_ns=19"});
  CHECK(Read("t") == Has{"wait_end: kind=sleep timed_out=0 timeout_ns=89"});
  CHECK(Read("t") == Has{"task_kill: comm=sleep"});
}

TEST_CASE_FIXTURE(LiveShell, "record --pid follows a running process, even one called other") {
  if (!Allows("record -o probe -- true")) return;
  Output("cp \"$(command -v sh)\" other && cp \"$(command -v sleep)\" secret");
  Output("taskset -c " + cpu + " ./other -c ': >up; while [ ! -e stop ]; do sleep 0.02; done' & " +
         "service=$!; until [ -e up ]; do sleep 0.01; done; ./secret 0.3 & " + program +
         "record -o t --pid $service --duration 200ms; status=$?; : >stop; wait; exit $status");
  CHECK_FALSE(Read("t") == Has{"secret"});
  const std::string imported = Output("plugsched import t");
  CHECK(imported == Has{"name = \"other"});
  CHECK(imported == Has{"group = \"sleep\"\nforked"});

  // A signal ends a recording that has no command.
  Output(program + "record -o t --pid $$ 2>said & until grep -qs Recording said; do sleep 0.02; " +
         "done; sleep 0.05; kill $!; wait $!");
  CHECK(Read("said") == Has{"Next: plugsched explain t"});
  CHECK(Read("t") == Has{"sched_switch"});
}

TEST_CASE_FIXTURE(Shell, "a recorded move to CPU 1 does not stop a replay on one CPU") {
  const std::string trace = "'" SOURCE_DIR "/tests/fuzz/seeds/recorded.trace'";
  CHECK(Output("plugsched import " + trace) == Has{"\"cpus 1\""});
  CHECK(Output("plugsched run " + trace + " cpusched=eevdf --cpus 1") == Has{"on 1 CPU"});
}

TEST_CASE_FIXTURE(LiveShell, "record fails with 125 before it starts the command") {
  const std::string unprivileged = geteuid() == 0 ? "setpriv --bounding-set -all " : "";
  if (Output("cat /proc/sys/kernel/perf_event_paranoid") != "-1\n") {
    const CommandResult outcome = (*this)(unprivileged + program + "record -o t -- touch ran");
    CHECK(outcome.status == 125);
    CHECK(outcome.err == Has{"needs root"});
  }
  for (const std::string words : {"-- touch ran", "-o absent/t -- touch ran", "-o t touch ran",
                                  "-o t --duration 1s", "-o t --pid 99999999 -- touch ran",
                                  "-o t --pid me", "-o t --pid ''", "-o t --pid 1 --all"}) {
    CHECK((*this)(program + "record " + words).status == 125);
  }
  CHECK((*this)("test -e ran").status == 1);
}

}  // namespace
}  // namespace plugsched
