// Tests what-ifs: how they are read, which tasks they change, and what a removal leaves behind.
#include "framework/input/what_if.h"

#include "absl/strings/str_join.h"
#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

absl::StatusOr<RunResult> TryWith(const std::vector<std::string>& what_ifs, const std::string& text,
                                  const std::string& plugin = "round_robin") {
  const Workload original = Ok(ParseWorkload(text, "test"));
  Workload workload = original;
  const auto replay = [&] { return Simulate(original, Ok(FindPlugin(plugin))); };
  if (absl::Status applied = ApplyWhatIfs(what_ifs, replay, workload); !applied.ok())
    return applied;
  return Simulate(workload, Ok(FindPlugin(plugin)));
}

RunResult With(const std::vector<std::string>& what_ifs, const std::string& text,
               const std::string& plugin = "round_robin") {
  RunResult result = Ok(TryWith(what_ifs, text, plugin));
  CheckIdentities(result);
  CHECK_FALSE(result.cut_short);
  return result;
}

std::string NamesIn(const RunResult& result) {
  return absl::StrJoin(result.tasks, " ",
                       [](std::string* text, const TaskResult& task) { *text += task.name; });
}

std::string WarningsIn(const RunResult& result) { return absl::StrJoin(result.warnings, "\n"); }

constexpr const char* kThreeHogs = R"(
  duration = "6s"
  task = [{ name = "hog", group = "batch", count = 3, do = ["run forever"] }])";

TEST_CASE("a what-if has its tasks before the colon, and its changes after") {
  const WhatIf what_if = Ok(ParseWhatIf(" kworker/0:1:nice 5; CPUS 0-1 ; set mode a:b;"));
  CHECK(what_if.tasks == "kworker/0:1");
  CHECK(what_if.forced.nice == 5);
  CHECK(what_if.forced.cpus == std::vector<Cpu>{0, 1});
  CHECK(what_if.forced.attributes.at(0).value == "a:b");
  CHECK(Ok(ParseWhatIf("irq: nice: remove")).tasks == "irq: nice");
}

TEST_CASE("a what-if that cannot be carried out is refused") {
  const auto error = [](const char* what_if) { return ErrorOf(TryWith({what_if}, kThreeHogs)); };
  CHECK(error("nice 19") == Has{"it goes like this"});
  CHECK(error("hog:") == Has{"a change is missing"});
  CHECK(error("hog: remve") == Has{"did you mean \"remove\"?"});
  CHECK(error("hog: run 5ms") == Has{"unknown change \"run\""});
  CHECK(error("hog: nice 99") == Has{"99"});
  CHECK(error("hog: nice 1 for hog") == Has{"before the colon"});
  CHECK(error("hog: nice 1; remove") == Has{"cannot have other changes"});
  CHECK(error("hug: nice 1") == Has{"did you mean \"hog\"?"});
  CHECK(error("hog.3: nice 1") == Has{"unknown task \"hog.3\""});
  CHECK(error("btach*: remove") == Has{"did you mean \"batch\"?"});
  CHECK(error("x*: remove") == Has{"unknown task \"x*\""});
  CHECK(error("hog: cpus 1") == Has{"there is no CPU 1"});
  CHECK(error("h*: remove") == Has{"no task is left to run"});
}

TEST_CASE("a what-if changes a task, a group or the tasks of a pattern") {
  // Nice 0 weighs 1024, and nice 5 weighs 335.
  const RunResult one = With({"hog.1: nice 5"}, kThreeHogs, "cfs");
  CHECK(CpuPercent(one, "hog.1") == Near(100.0 * 335 / (335 + 2 * 1024), 0.3));
  CHECK(one.WorkloadName() == "test [hog.1: nice 5]");
  CHECK(CpuPercent(With({"hog.[01]: nice 5"}, kThreeHogs, "cfs"), "hog.2") ==
        Near(100.0 * 1024 / (2 * 335 + 1024), 0.3));
  const RunResult both = With({"batch: nice 3; policy batch", "hog.2: nice 7"}, kThreeHogs);
  CHECK(TaskNamed(both, "hog.0").nice == 3);
  CHECK(TaskNamed(both, "hog.2").nice == 7);
  CHECK(TaskNamed(both, "hog.2").policy.kind == PS_POLICY_BATCH);
}

TEST_CASE("a change holds whatever is asked for later, and a child inherits it") {
  const RunResult result = With({"a: cpus 0; nice 2", "b: cpus 0"}, R"(
    machine = { cpus = 2 }
    task = [{ name = "a", nice = 9, do = ["cpus 1", "nice 4", "policy batch", "run 1s", "fork c"] },
            { name = "b", do = ["nice 6 for a", "cpus all for a", "run 1s"] },
            { name = "c", forked = true, do = ["exec"] }])");
  CHECK(result.elapsed == 2s);
  CHECK(TaskNamed(result, "a").nice == 2);
  CHECK(TaskNamed(result, "a").policy.kind == PS_POLICY_BATCH);
  CHECK(TaskNamed(result, "c").nice == 2);
}

TEST_CASE("a forced attribute is like the task's own, also after a change of scheduler") {
  const auto text = [](const std::string& editor) {
    return R"(
      duration = "1s"
      switch = [{ at = "100ms", cpusched = "eevdf" }]
      task = [{ name = "hog", do = ["run forever"] }, { name = "b", do = [)" +
           editor + R"(, "run forever"] }])";
  };
  const RunResult forced = With({"b: set slice 20ms"}, text("'set slice 1ms'"), "cfs");
  CHECK(forced.switches == With({}, text("'set slice 20ms'"), "cfs").switches);
  CHECK(forced.switches < With({}, text("'set slice 1ms'"), "cfs").switches);
}

TEST_CASE("the other tasks keep their names and their random numbers") {
  const std::string text = R"(
    task = [{ name = "w", count = 3, do = ["run 1ms..9ms"] },
            { name = "sh", do = ["fork xz", "fork cc", "fork cc", "fork cc", "join"] },
            { name = "xz", forked = true, do = ["run 1s", "fork helper"] },
            { name = "helper", forked = true, do = ["run forever"] },
            { name = "cc", count = 0, do = ["run 1ms..9ms"] }])";
  const RunResult before = With({"helper: remove"}, text);
  const RunResult after = With({"w.1: remove", "xz: remove", "cc.1: remove"}, text);
  CHECK(NamesIn(after) == "w.0 w.2 sh cc.0 cc.2");
  for (const TaskResult& task : after.tasks) CHECK(task.run == TaskNamed(before, task.name).run);
  CHECK(WarningsIn(after) == Has{"are gone too: \"helper\""});
}

TEST_CASE("a barrier of the default size shrinks, and another keeps its size") {
  const std::string text = R"(
    machine = { cpus = 4 }
    task = [{ name = "w", count = 3, repeat = 10, do = ["run 1ms", "barrier b"] },
            { name = "slow", repeat = 10, do = ["run 5ms", "barrier b"] }])";
  CHECK(With({"w.0: remove"}, text).elapsed == 50ms);
  const RunResult result = With({"slow: remove", "w.2: remove"}, text);
  CHECK(result.elapsed == 10ms);
  CHECK(WarningsIn(result) == Has{"barrier \"b\" now waits for 2 tasks"});
  CHECK(WarningsIn(With({"slow: remove", "w.2: remove"}, text + "\nbarrier.b.parties = 2")) ==
        Has{"barrier \"b\" still waits for 2 tasks"});
}

TEST_CASE("the run ends with the awaited tasks that are left") {
  const std::string text = R"(
    until = ["job", "child"]
    machine = { cpus = 8 }
    task = [{ name = "job", count = 2, do = ["run 1s"] },
            { name = "parent", do = ["fork child", "run forever"] },
            { name = "child", forked = true, do = ["run 3s"] },
            { name = "hog", do = ["run forever"] }])";
  CHECK(With({"job.0: remove"}, text).elapsed == 3s);
  CHECK(With({"job.0: remove", "parent: remove"}, text).elapsed == 1s);
  CHECK(With({"child: remove"}, text).elapsed == 1s);
  CHECK(ErrorOf(TryWith({"job: remove", "child: remove"}, text)) == Has{"never ends"});
}

TEST_CASE("a server whose client is removed gets no work, and a warning says so") {
  const RunResult result = With({"client: remove"}, R"(
    duration = "1s"
    task = [{ name = "client", do = ["post q", "kill hog"] },
            { name = "server", do = ["take q", "run 1ms"] }, { name = "hog", do = ["run forever"] }])");
  CHECK(TaskNamed(result, "server").run == 0ms);
  CHECK(WarningsIn(result) == Has{"no task is left to post semaphore \"q\", so \"server\" may"});
  CHECK(WarningsIn(result) == Has{"no longer kill \"hog\""});
}

// The next two workloads are written as `import` writes a trace.
TEST_CASE("a recorded task goes on without the wake-ups of a removed task") {
  const RunResult result = With({"xz: remove"}, R"(
    machine = { cpus = 4 }
    task = [{ name = "xz", do = ["run 1s", "post xz>tar"] },
            { name = "gz", do = ["run 5ms", "post gz>tar"] },
            { name = "tar", do = ["take gz>tar", "run 1ms", "take xz>tar", "run 2ms"] }])");
  CHECK(EndOf(result, "tar") == 8ms);
  CHECK(WarningsIn(result) == Has{"dropped from \"tar\""});
}

TEST_CASE("a recorded parent waits for the same children as before") {
  // The shell starts xz in the background, and runs a and then b.
  const std::string text = R"(
    machine = { cpus = 4 }
    task = [{ name = "sh", do = ["fork xz", "fork a", "fork b max 2", "join all but 1", "post sh>log"] },
            { name = "xz", forked = true, do = ["run 1s"] },
            { name = "a", forked = true, do = ["run 10ms"] },
            { name = "b", forked = true, do = ["run 20ms"] },
            { name = "log", do = ["take sh>log"] }])";
  CHECK(EndOf(With({"xz: remove"}, text), "sh") == 30ms);
  CHECK(EndOf(With({"a: remove"}, text), "sh") == 20ms);
}

}  // namespace
}  // namespace plugsched
