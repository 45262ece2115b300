#include <array>
#include <csignal>

#include "tests/live/privilege.h"

namespace plugsched {
namespace {

constexpr const char* kHogWorkload =
    "duration = '500ms'\ntask = [{ name = 'hog', do = ['run forever'] }]";

struct ExecShell : LiveShell {
  bool allowed = Allows("exec -- true");
  std::string exec = program + "exec ";

  std::string Json(const std::string& words) const {
    Output(exec + "-o out.json " + words);
    return Output("tr -d ' \n' <out.json");
  }

  // Gives a command that starts a hog, runs `sabotage`, waits until the guardian has released the
  // hog, and then exits 7.
  std::string Sabotaging(const std::string& sabotage) const {
    Write("sabotage", "yes >/dev/null & hog=$!\nchrt -p $hog | grep -q FIFO && touch controlled\n" +
                          sabotage +
                          "\nuntil chrt -p $hog | grep -q SCHED_OTHER; do sleep 0.05; done\n"
                          "kill $hog; touch ordinary; exit 7\n");
    return " -- timeout 20 sh sabotage";
  }
};

// ingosched gives slices of 100 ms at nice 0, and of 50 ms at nice 10.
TEST_CASE_FIXTURE(ExecShell, "threads that renice themselves split a CPU as ingosched says") {
  if (!allowed) return;
  std::istringstream used(Output(exec + "cpusched=ingosched -- build/tests/worker 3000 0 10"));
  double strong = 0;
  double weak = 0;
  used >> strong >> weak;
  CHECK(100 * strong / (strong + weak) == Near(66.7, 8));
}

TEST_CASE_FIXTURE(ExecShell, "exec accounts for a tree of processes by name") {
  if (!allowed) return;
  const std::string json = Json(
      "--trace t --html h -- sh -c 'seq 9999 | nice -n 7 sort -n | tail -n 1 >last; chrt -b 0 "
      "sleep 0.05; true'");
  CHECK(Read("last") == "9999\n");
  CHECK(json == Has{R"("host":"live")"});
  CHECK(json == Has{R"("name":"sort","group":"sort","policy":"normal","nice":7)"});
  CHECK(json == Has{R"("name":"sleep","group":"sleep","policy":"batch")"});
  CHECK(json == Has{R"("lost_events":0)"});
  CHECK_FALSE(json == Has{R"("end_ns":null)"});
  CHECK(Read("t") == Has{"prev_comm=sort"});
  CHECK(Read("h") == Has{"\"sort\""});
  CHECK(Json("-- build/tests/worker -exec sh -c 'sleep 0.01; echo >replaced'") ==
        Has{R"("name":"sleep")"});
  CHECK(Read("replaced") == "\n");
}

TEST_CASE_FIXTURE(ExecShell, "the command keeps its input, output, status and signals") {
  if (!allowed) return;
  const CommandResult outcome = (*this)("echo in | " + exec + "-- sh -c 'cat; exit 7'");
  CHECK(outcome.status == 7);
  CHECK(outcome.out == "in\n");
  CHECK(outcome.err == Has{"unchosen threads"});
  CHECK((*this)(exec + "-- ./absent").status == 127);
  CHECK((*this)(exec + "-- sh -c 'kill -9 $$'").status == 128 + SIGKILL);
  CHECK((*this)("timeout --foreground --preserve-status 0.5 taskset -c " + cpu +
                " plugsched exec -- sleep 9")
            .status == 128 + SIGTERM);
  CHECK(Output("SUDO_UID=4321 SUDO_GID=4321 " + exec + "-- id -u") == "4321\n");
}

TEST_CASE_FIXTURE(ExecShell, "a signal to the process group reaches the command once") {
  if (!allowed) return;
  Write("count", "trap 'echo once' USR1; kill -USR1 0; sleep 0.2; sleep 0.1");
  CHECK(Output("timeout 20 setsid -w taskset -c " + cpu + " plugsched exec -- sh count") ==
        "once\n");
}

TEST_CASE_FIXTURE(ExecShell, "what the command leaves behind runs on, and is ordinary") {
  if (!allowed) return;
  CHECK(Output(exec + "-- sh -c '(sleep 0.3; chrt -p 0) &' | cat") == Has{"SCHED_OTHER"});
}

TEST_CASE_FIXTURE(ExecShell,
                  "however the supervisor ends, the command runs on as an ordinary one") {
  if (!allowed) return;
  const std::string unruly = "cpusched=build/tests/unruly.so unruly.vice=";
  const std::string supervisor = " $(grep -l ps-supervisor /proc/[0-9]*/comm | cut -d/ -f3)";
  const std::vector<std::array<std::string, 3>> endings{
      {"", "kill -KILL" + supervisor, "Killed"},
      {"", "kill -STOP" + supervisor, "was stopped"},
      {unruly + "crashes", "", "unruly: in its hook pick, the plugin crashed: Aborted"},
      {unruly + "hangs", "", "unruly: in its hook pick, the plugin hung"},
      {unruly + "exits", "", "unruly: in its hook pick, the plugin called exit(0)"},
      {unruly + "names_nobody", "", "does not exist"}};
  for (const auto& [words, sabotage, complaint] : endings) {
    const CommandResult outcome = (*this)(exec + words + Sabotaging(sabotage));
    CHECK(outcome.status == 125);
    CHECK(outcome.err == Has{complaint});
    CHECK(outcome.err == Has{"ended with status 7"});
    Output(sabotage.empty() ? "rm ordinary" : "rm controlled ordinary");
  }
}

TEST_CASE_FIXTURE(ExecShell, "the same holds if plugsched itself is killed or stopped") {
  if (!allowed) return;
  const std::string await =
      "await() { timeout 20 sh -c \"until [ -e $1 ]; do sleep 0.05; done\" && rm $1; }; ";
  for (const std::string signal : {"KILL", "STOP"}) {
    Output(await + "taskset -c " + cpu + " plugsched exec" + Sabotaging("") +
           " & caller=$!; await controlled; kill -" + signal +
           " $caller; await ordinary; seen=$?; kill -KILL $caller; exit $seen");
  }
}

TEST_CASE_FIXTURE(ExecShell, "if the guardian is killed, nothing is left") {
  if (!allowed) return;
  const CommandResult outcome = (*this)(
      "mkfifo out; taskset -c " + cpu +
      " plugsched exec -- timeout 20 sh -c 'echo up; sleep 10; echo alive' >out & caller=$!; "
      "{ read line; kill -KILL $(grep -l \"^PPid:.$caller$\" /proc/[0-9]*/status | cut -d/ -f3); "
      "cat; } <out; wait $caller");
  CHECK(outcome.status == 125);
  CHECK(outcome.out.empty());
}

TEST_CASE_FIXTURE(ExecShell,
                  "run --live names the hook that failed, and the command to repeat it") {
  if (!allowed) return;
  Write("hog.toml", kHogWorkload);
  for (const std::string vice : {"crashes", "hangs", "exits"}) {
    const std::string words =
        "run --live hog.toml cpusched=build/tests/unruly.so unruly.vice=" + vice + " -o out.json";
    const CommandResult outcome = (*this)(program + words);
    CHECK(outcome.status == 3);
    CHECK(outcome.err == Has{"unruly: in its hook pick, the plugin "});
    CHECK(outcome.err == Has{"\nTo repeat it: plugsched " + words + "\n"});
    CHECK((*this)("test -e out.json").status == 1);
  }
}

TEST_CASE_FIXTURE(ExecShell, "what a plugin prints in a live run goes to standard error") {
  if (!allowed) return;
  const std::string printer = "cpusched=build/tests/unruly.so unruly.vice=prints ";
  const CommandResult command = (*this)(exec + printer + "-- echo own");
  CHECK(command.status == 0);
  CHECK(command.out == "own\n");
  CHECK(command.err == Has{"unruly picks\n"});

  Write("hog.toml", kHogWorkload);
  const CommandResult played =
      (*this)(program + "run --live hog.toml " + printer + "--format json");
  CHECK(played.status == 0);
  CHECK(played.out.starts_with("{"));
  CHECK_FALSE(played.out == Has{"unruly picks"});
  CHECK(played.err == Has{"unruly picks\n"});
}

TEST_CASE_FIXTURE(LiveShell, "exec fails with 125 before it starts the command") {
  Write("hog.toml", kHogWorkload);
  const std::vector<std::string> lacking =
      geteuid() == 0 ? std::vector<std::string>{"-all", "-sys_admin", "-sys_nice"}
                     : std::vector<std::string>{""};
  for (const std::string& capability : lacking) {
    const std::string without =
        capability.empty() ? "" : "prlimit --rtprio=0 setpriv --bounding-set " + capability + " ";
    for (const std::string words : {"exec -- touch ran", "run --live hog.toml"}) {
      const CommandResult outcome = (*this)(without + program + words);
      CHECK(outcome.status == 125);
      CHECK(outcome.err == Has{"needs root"});
    }
  }
  for (const std::string words :
       {"cpusched=nothing --", "ule.slice=-1 --", "--cpus 2 --", "-o absent/x --", ""}) {
    CHECK((*this)(program + "exec " + words + " touch ran").status == 125);
  }
  CHECK((*this)("test -e ran").status == 1);
}

}  // namespace
}  // namespace plugsched
