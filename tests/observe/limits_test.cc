// The findings and metrics of runs that have cgroups, deadline tasks or a real-time limit.
#include <deque>

#include "framework/input/workload_reader.h"
#include "framework/observe/findings.h"
#include "framework/study/runs.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

std::string FindingLines(const RunResult& result) {
  std::string text;
  for (const Finding& finding : result.findings)
    text += finding.kind + ": " + finding.message + "\n";
  return text;
}

std::string FoundIn(const std::string& text) {
  const Workload workload = Ok(ParseWorkload(text, "test"));
  const Contender contender{Ok(FindPlugin("round_robin"))};
  return FindingLines(Ok(RunJob({&workload, &contender})));
}

TEST_CASE("a throttled hog is neither starved nor badly placed, and only a higher max helps it") {
  CHECK(FoundIn(R"(
    duration = "4s"
    cgroup."/web".max = "2ms / 100ms"
    task = [{ name = "hog", cgroup = "/web", do = ["run forever"] }])") ==
        "throttled_cgroup: /web was throttled for 3.92s (98.0% of the run) while a CPU that it may "
        "use was idle, in 39 of 39 periods; in the periods in which it runs, it uses all or nearly "
        "all of its max of 2ms / 100ms, "
        "so it needs a higher max; a burst helps only briefly, and fewer threads not at all\n");
}

TEST_CASE("a cgroup that is throttled at a low mean load has three remedies") {
  CHECK(FoundIn(R"(
    duration = "2s"
    machine.cpus = 4
    cgroup."/web".max = "50ms / 100ms"
    task = [{ name = "worker", count = 4, cgroup = "/web", repeat = "forever", do = ["run 20ms", "period 400ms"] }])") ==
        Has{"so try a higher max, a burst or fewer threads"});
}

TEST_CASE("throttling is no finding if it is slight, or if no CPU is idle") {
  CHECK(FoundIn(R"(
    cgroup."/web".max = "90ms / 100ms"
    task = [{ name = "job", cgroup = "/web", do = ["run 100ms"] }])")
            .empty());
  CHECK(FoundIn(R"(
    duration = "4s"
    cgroup."/web".max = "2ms / 100ms"
    task = [{ name = "capped", nice = -5, cgroup = "/web", do = ["run forever"] },
            { name = "free", do = ["run forever"] }])")
            .empty());
}

TEST_CASE("a deadline task that has used its budget is no finding") {
  CHECK(FoundIn(R"(
    duration = "4s"
    machine.cpus = 2
    task = [{ name = "audio", policy = "deadline 1ms 2s 2s", do = ["run forever"] },
            { name = "hog", nice = 5, do = ["run forever"] }])")
            .empty());
}

TEST_CASE("starvation by real-time work names realtime_limit, which ends it") {
  const std::string hogs = R"(
    duration = "3s"
    task = [{ name = "realtime", policy = "fifo 50", do = ["run forever"] },
            { name = "ordinary", do = ["run forever"] }])";
  CHECK(FoundIn(hogs) == Has{"starvation: ordinary waited 3.00s"});
  CHECK(FoundIn(hogs) == Has{"realtime_limit = \"950ms / 1s\""});
  CHECK(FoundIn("realtime_limit = '950ms / 1s'" + hogs).empty());
}

TEST_CASE("a lock's throttled holder is an inversion only for a waiter outside its cgroup") {
  const auto found = [](const std::string& cgroup) {
    return FoundIn(R"(
      cgroup."/batch".max = "10ms / 100ms"
      task = [{ name = "holder", cgroup = "/batch", do = ["lock m", "run 15ms", "unlock m"] },
              { name = "waiter", start = "1ms", cgroup = ")" +
                   cgroup + R"(", do = ["lock m", "unlock m"] }]
      machine.cpus = 2)");
  };
  CHECK(found("/web") ==
        Has{"whose holder holder was throttled for 90.0ms: /batch used its 10 ms"});
  CHECK(found("/batch").find("priority_inversion") == std::string::npos);
}

TEST_CASE("a backlog names the quota behind it") {
  CHECK(FoundIn(R"(
    duration = "2s"
    cgroup."/web".max = "20ms / 100ms"
    arrivals = [{ name = "web", every = "2ms", into = "queue" }]
    task = [{ name = "worker", cgroup = "/web", repeat = "forever", do = ["read queue", "run 1ms", "end web"] }])") ==
        Has{"; meanwhile worker was throttled for"});
}

// The task at nice 5 has the CPU for two seconds, while the task at nice 0 waits in another cgroup.
std::string FoundAcrossCgroups(bool knows_cgroups) {
  const ps_cgroup root{.id = PS_ROOT_CGROUP, .path = "/"};
  const ps_cgroup light{.id = 2, .path = "/light", .parent = &root, .depth = 1, .weight = 1};
  const ps_cgroup heavy{.id = 3, .path = "/heavy", .parent = &root, .depth = 1, .weight = 10'000};
  const std::deque<ps_task> views{{.name = "strong", .cgroup = &light},
                                  {.name = "weak", .nice = 5, .cgroup = &heavy}};
  Findings findings(Machine().Layout(), knows_cgroups);
  const auto tell = [&](EventKind kind, int task) {
    findings.OnEvent({0ms, kind, static_cast<TaskId>(task), TaskId::kNone, 0, 0, &views[task]}, "");
  };
  for (const int task : {0, 1}) {
    tell(EventKind::kCreated, task);
    tell(EventKind::kRunnable, task);
  }
  tell(EventKind::kDispatched, 1);
  RunResult result{.elapsed = 2s, .knows_cgroups = knows_cgroups};
  findings.Finish(result);
  return FindingLines(result);
}

TEST_CASE("between cgroups the findings name weights, unless the scheduler ignores those") {
  CHECK(FoundAcrossCgroups(true) ==
        "starvation: strong waited 2.00s for a CPU while CPU 0 ran weak; strong and weak are in "
        "different cgroups, so nice has no effect between them: /light has weight 1 and /heavy has "
        "weight 10000\n");
  CHECK(FoundAcrossCgroups(false) == Has{"nice_inversion: weak at nice 5"});
}

TEST_CASE("a cgroup keeps the CPU time of a task that has left it") {
  const RunResult result{
      .elapsed = 100ms,
      .tasks = {{.name = "rover", .run = 100ms, .cgroup = "/b"}},
      .groups = {{"rover"}},
      .cgroups = {{.settings = {"/a"}, .run = 30ms}, {.settings = {"/b"}, .run = 70ms}}};
  CHECK(Measure(result, Metric::kCpuTime, TasksNamed(result, {"/a"})) == 30e6);
  CHECK(Measure(result, Metric::kShare, TasksNamed(result, {"/b"})) == 70);
}

}  // namespace
}  // namespace plugsched
