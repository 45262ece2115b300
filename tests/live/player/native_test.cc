#include <thread>

#include "absl/strings/str_join.h"
#include "framework/input/workload_reader.h"
#include "framework/live/player/log_replay.h"
#include "framework/live/player/native_run.h"
#include "framework/live/proc.h"
#include "framework/live/running_kernel.h"
#include "tests/live/privilege.h"

namespace plugsched {
namespace {

struct NativeShell : LiveShell {
  std::string Json(const std::string& words) const {
    return Output(native + words + " --format json >out.json && tr -d ' \n' <out.json");
  }

  const std::string native = program + "run --live cpusched=native ";
};

std::string TunablesIn(const KernelModel& model) {
  std::string text;
  for (const Setting& tunable : model.tunables) text += tunable.name + "=" + tunable.value + " ";
  return text;
}

TEST_CASE("the model of a kernel follows its version, its slice and the machine's CPU count") {
  const KernelModel old = ModelOf({.release = "6.5.0-9-amd64", .hz = 100, .online_cpus = 4});
  CHECK(old.scheduler == "cfs");
  CHECK(old.hz == 100);
  CHECK(TunablesIn(old) ==
        "latency_ns=18000000 min_granularity_ns=2250000 wakeup_granularity_ns=3000000 ");
  CHECK(old.assumptions.front() == Has{"cfs models Linux 6.1, and this kernel is 6.5"});

  const KernelModel guessed = ModelOf({.release = "6.6-rc1", .hz = 250, .online_cpus = 64});
  CHECK(guessed.scheduler == "eevdf");
  CHECK(TunablesIn(guessed) == "base_slice_ns=3000000 ");
  CHECK(guessed.assumptions.back() == Has{"default for 64 CPUs"});

  RunningKernel kernel{.release = "6.12.9", .hz = 250, .online_cpus = 64, .slice = 5ms};
  CHECK(TunablesIn(ModelOf(kernel)) == "base_slice_ns=5000000 ");
  CHECK(ModelOf(kernel).assumptions.empty());
  kernel.sched_ext = "lavd";
  CHECK(absl::StrJoin(ModelOf(kernel).assumptions, "") == Has{"sched_ext scheduler \"lavd\""});
}

TEST_CASE("the model of a kernel limits real-time tasks as its sysctls or its fair server do") {
  RunningKernel kernel{.release = "6.1.0", .realtime_limit = Bandwidth{500ms, 1s}};
  CHECK(ModelOf(kernel).realtime_limit == Bandwidth{500ms, 1s});
  kernel.realtime_limit.reset();
  CHECK_FALSE(ModelOf(kernel).realtime_limit.has_value());
  kernel.release = "6.12.9";
  CHECK(ModelOf(kernel).realtime_limit == Bandwidth{950ms, 1s});
}

TEST_CASE_FIXTURE(LiveShell, "native refuses cgroups and deadline tasks, with their lines") {
  const auto error_for = [&](const std::string& text) {
    Write("w.toml", "duration = '1s'\n" + text);
    return Output(program + "run --live w.toml cpusched=native 2>&1; echo exit $?");
  };
  CHECK(error_for(
            "cgroup.'/a'.weight = 5\ntask = [{ name = 'a', cgroup = '/a', do = ['run 1ms'] }]") ==
        Has{R"(w.toml:2: cpusched=native cannot give real threads the cgroup "/a")"});
  const std::string deadline =
      error_for("task = [{ name = 'a', policy = 'deadline 1ms 5ms 5ms', do = ['run 1ms'] }]");
  CHECK(deadline == Has{"w.toml:2: cpusched=native cannot give real threads the deadline policy"});
  CHECK(deadline == Has{"exit 2"});
}

TEST_CASE("the threads' records add up to their times, and a wait counts until the end") {
  using enum ThreadRecord::Kind;
  const Workload workload = Ok(ParseWorkload(R"(duration = "100ms"
    task = [{ name = "hog", do = ["run forever"] }, { name = "sleeper", do = ["sleep 1s"] }])",
                                             "log.toml"));
  const PlayerState state;
  state[1].spec = 1;
  *state.end = 100ms;
  const ThreadLog log(state);
  constexpr int kHog = 0;
  constexpr int kSleeper = 1;
  constexpr Cpu kCpu = 7;
  for (const ThreadRecord& record : std::vector<ThreadRecord>{{0ms, kHog, kNoSlot, kCreated},
                                                              {0ms, kSleeper, kNoSlot, kCreated},
                                                              {0ms, kSleeper, kCpu, kDispatched},
                                                              {5ms, kSleeper, 0, kBlocked},
                                                              {5ms, kHog, kCpu, kDispatched},
                                                              {20ms, kSleeper, kNoSlot, kWoken},
                                                              {24ms, kSleeper, kCpu, kDispatched},
                                                              {30ms, kSleeper, 0, kBlocked},
                                                              {24ms, kHog, 0, kPreempted},
                                                              {30ms, kHog, kCpu, kDispatched},
                                                              {50ms, kHog, 0, kPreempted},
                                                              {51ms, kHog, kCpu, kResumed}}) {
    log.Add(record);
  }
  // Another process took the CPU at 90 ms, so neither thread recorded what came after.
  log.LatestOf(kHog).seen = 90ms;
  log.LatestOf(kSleeper).woken = 92ms;

  PlayerReport report(workload, state);
  const std::vector<Cpu> cpus{kCpu};
  LogReplay replay(workload, state, cpus, report, {});
  RunResult result;
  replay.Run(log, 0ms, result);
  const TaskResult& hog = result.tasks[kHog];
  CHECK(hog.run == 19ms + 20ms + 39ms);
  CHECK(hog.wait == 5ms + 6ms + 1ms + 10ms);
  CHECK(hog.start_latency == 5ms);
  const TaskResult& sleeper = result.tasks[kSleeper];
  CHECK(sleeper.run == 5ms + 6ms);
  CHECK(sleeper.sleep == 15ms + 62ms);
  CHECK(sleeper.wake_latency.mean == (4ms + 8ms) / 2);
  CHECK(sleeper.wake_latency.unfinished == 1);
  CHECK(result.switches == 4);
  CHECK(replay.stalled() == 10ms);
  CHECK(replay.stolen() == 1ms);
}

TEST_CASE("a native run does each task's work, and accounts for all the time") {
  const Workload workload = Ok(ParseWorkload(R"(task = [
    { name = "maker", repeat = 5, do = ["fork child", "write p 3", "lock m", "run 1ms", "unlock m", "yield", "join", "barrier b"] },
    { name = "taker", repeat = 5, do = ["read p 3", "take s", "disk 1ms", "barrier b"] },
    { name = "child", count = 0, do = ["exec", "lock m", "run 1ms", "unlock m", "post s"] },
    { name = "sleeper", do = ["post asleep", "sleep 1h"] },
    { name = "late", start = "10ms", do = ["take asleep", "kill sleeper"] }])",
                                             "all.toml"));
  if (NiceOf(0) > 0) return;  // nice 0 would then need privilege
  const RunResult result = Ok(RunNative(workload, {AllowedCpus().back()}, {})).result;
  CHECK_FALSE(result.cut_short);
  REQUIRE(result.tasks.size() == 9);
  CHECK(result.tasks.front().run >= 5ms);
  CHECK(result.tasks.front().loops == 5);
  CHECK(result.tasks.back().start == 10ms);
  Duration ran{};
  for (const TaskResult& task : result.tasks) {
    CHECK(task.end == task.start + task.run + task.wait + task.sleep);
    ran += task.run;
  }
  CHECK(ran + result.overhead + result.idle == result.elapsed);
}

TEST_CASE("a thread gets its own slice, or the workload is refused") {
  const Workload workload = Ok(ParseWorkload(
      R"(task = [{ name = "a", nice = 19, attributes.slice = "7ms", do = ["run 1ms"] }])",
      "s.toml"));
  CHECK(CheckAttributes(workload, false).status().ToString() ==
        Has{"s.toml:1: this kernel cannot"});
  if (!OwnSlice()) return;
  const ThreadSettings settings = SettingsAfter({}, workload.tasks[0].properties, workload, {});
  std::thread([&] {
    CHECK(ApplySettings(gettid(), std::nullopt, settings, {AllowedCpus().back()}).ok());
    CHECK(OwnSlice() == 7ms);
    CHECK(AllowedCpus().size() == 1);
  }).join();
}

TEST_CASE_FIXTURE(NativeShell, "a native run is reported beside its model") {
  Write("web.toml", R"(arrivals = [{ name = "web", every = "2ms", into = "q" }]
    task = [{ name = "server", repeat = 5, do = ["read q", "run 1ms", "end web"] }])");
  const std::string json = Json("web.toml --trace out.trace --html out.html --top 5ms");
  for (const std::string part :
       {R"("host":"live")", R"("scheduler":"native")", R"("name":"web","count":5,)",
        R"("snapshots":[{)", R"("model":{"assumptions":)", R"("host":"sim")", R"("outsiders_ns":)",
        R"("closeness":{"verdict":")", R"("request":"web","metric":"response_mean")"})
    CHECK(json == Has{part});
  CHECK(Read("out.trace") == Has{"next_comm=server"});
  CHECK(Output(native + "web.toml") == Has{"KERNEL"});

  Write("stuck.toml", R"(task = [{ name = "a", do = ["take s", "post s"] }])");
  const std::string stuck = Output(native + "stuck.toml");
  CHECK(stuck == Has{"every task is blocked"});
  CHECK(stuck == Has{"Closeness unknown: the run was cut short."});
}

TEST_CASE_FIXTURE(NativeShell, "the kernel gets each thread's settings, and no thread is left") {
  Write("set.toml", R"(duration = "25s"
    task = [{ name = "a", nice = 3, policy = "batch", do = ["fork child", "nice 4", "sleep 1h"] },
            { name = "child", count = 0, do = ["sleep 1h"] },
            { name = "b", do = ["nice 1", "sleep 1h"] },
            { name = "c", nice = 5, do = ["policy idle", "sleep 1h"] }])");
  // Fields 19 and 41 of a thread's stat file are its nice value and its policy.
  Write("watch.sh", "taskset -c " + cpu +
                        R"sh( plugsched run --live cpusched=native set.toml --what-if 'b: nice 7' &
    trap 'kill $!' EXIT
    until
      player=$(grep -ls "^PPid:.$!$" /proc/[0-9]*/status | head -1 | cut -d/ -f3)
      settings=$(cat /proc/${player:-0}/task/*/stat | awk '$19 { print $19 "/" $41 }' | sort | xargs)
      [ "$settings" = '3/3 4/3 5/5 7/0' ]
    do sleep 0.02; done
    kill $!
    while grep -qs '^State:.[RS]' /proc/$player/task/*/status; do sleep 0.02; done
    trap - EXIT)sh");
  if (NiceOf(0) == 0) Output("timeout 20 sh watch.sh");
}

TEST_CASE_FIXTURE(NativeShell, "a setting that the kernel refuses is an error") {
  Write("greedy.toml", R"(task = [{ name = "a", do = ["run 1ms", "nice -5", "run 1ms"] }])");
  const std::string drop = geteuid() == 0 ? "setpriv --bounding-set -sys_nice " : "";
  if ((*this)("prlimit --nice=0 " + drop + "nice -n -1 true 2>&1 | grep -q nice:").status != 0)
    return;
  const CommandResult outcome = (*this)("prlimit --nice=0 " + drop + native + "greedy.toml");
  CHECK(outcome.status == 125);
  CHECK(outcome.err == Has{R"(greedy.toml:1: task "a": the kernel refuses nice -5)"});
  CHECK(outcome.out.empty());
}

TEST_CASE_FIXTURE(NativeShell, "a native run ends at its duration, even with a top FIFO hog") {
  if ((*this)("chrt -f 99 true").status != 0) return;
  Write("fifo.toml", R"(duration = "50ms"
    task = [{ name = "hog", policy = "fifo 99", do = ["run forever"] }])");
  const std::string json = Json("fifo.toml");
  CHECK(json == Has{R"("cut_short":false,"unfinished":false,"elapsed_ns":50000000,)"});
  CHECK(json == Has{R"("policy":"fifo","nice":0,"priority":-100,)"});
}

TEST_CASE_FIXTURE(NativeShell, "what cannot work with the kernel's own scheduler is refused") {
  Write("one.toml", R"(task = [{ name = "a", do = ["run 1ms"] }])");
  for (const std::string verb : {"run", "compare", "explain", "sweep", "matrix"}) {
    CHECK(Refusal("plugsched " + verb + " one.toml cpusched=native") ==
          Has{"run --live FILE cpusched=native"});
  }
  CHECK((*this)("plugsched exec cpusched=native -- true").err == Has{"run --live FILE"});
  CHECK(Refusal(native + "one.toml native.slice=3") == Has{"only its model takes tunables"});
  CHECK(Refusal(native + "one.toml --hz 100") == Has{"tick rate"});
  CHECK(Refusal(native + "one.toml --dump-at 1ms") == Has{"runs no plugin"});
}

TEST_CASE_FIXTURE(NativeShell, "a plugin called native keeps its name") {
  Write("one.toml", R"(task = [{ name = "a", do = ["run 1ms"] }])");
  Output("LC_ALL=C sed s/grudge/native/g build/tests/grudge.so >native.so");
  const std::string with_plugin = "PLUGSCHED_PATH=. ";
  CHECK(Output(with_plugin + "plugsched run one.toml cpusched=native") == Has{"native on 1 CPU"});
  CHECK((*this)(with_plugin + native + "one.toml").err == Has{"running the plugin called native"});
}

}  // namespace
}  // namespace plugsched
