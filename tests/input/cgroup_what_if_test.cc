// Tests the what-ifs and parameters that name a cgroup or set the real-time limit.
#include "absl/strings/str_join.h"
#include "framework/input/what_if.h"
#include "framework/input/workload_reader.h"
#include "framework/sim/simulator.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

constexpr const char* kService = R"(
  duration = "1s"
  machine.cpus = 4
  cgroup."/web" = { weight = 200, max = "20ms / 50ms", burst = "10ms" }
  task = [{ name = "api", cgroup = "/web/api", do = ["run forever"] },
          { name = "webmail", cgroup = "/webmail", do = ["run forever"] },
          { name = "hog", count = 2, do = ["run forever"] }])";

absl::StatusOr<Workload> TryChanged(const std::vector<std::string>& what_ifs,
                                    const std::string& text = kService) {
  Workload workload = Ok(ParseWorkload(text, "w"));
  if (absl::Status applied = ApplyWhatIfs(what_ifs, nullptr, workload); !applied.ok())
    return applied;
  return workload;
}

RunResult RunChanged(const std::vector<std::string>& what_ifs, const std::string& text = kService) {
  return Ok(Simulate(Ok(TryChanged(what_ifs, text)), Ok(FindPlugin("round_robin"))));
}

CgroupSpec WebAfter(const std::vector<std::string>& what_ifs) {
  return Ok(TryChanged(what_ifs)).cgroups.at(0);
}

std::string TasksAtNice(int nice, const RunResult& result) {
  std::vector<std::string> names;
  for (const TaskResult& task : result.tasks) {
    if (task.nice == nice) names.push_back(task.name);
  }
  return absl::StrJoin(names, " ");
}

TEST_CASE("a what-if changes a cgroup's settings, and drops those that no longer make sense") {
  CHECK(WebAfter({"/web: max 80ms / 100ms; burst 30ms"}).max == Bandwidth{80ms, 100ms});
  CHECK(WebAfter({"/web: burst 30ms", "/web/: max = \"40ms\""}).max == Bandwidth{40ms, 50ms});
  CHECK_FALSE(WebAfter({"/web: max none"}).max);
  CHECK(WebAfter({"/web: max none"}).burst == 0ms);
  CHECK(WebAfter({"/web: idle"}).Shares() == 3);
  CHECK(WebAfter({"/web: idle", "/web: weight 50"}).Shares() == 512);
  CHECK(WebAfter({"/web: cpus 1-2"}).cpus == std::vector<Cpu>{1, 2});
  CHECK(CpuPercent(RunChanged({"/web: max none"}), "api") == Near(100, 0.1));
}

TEST_CASE("a what-if moves tasks to a new cgroup, and sets it up") {
  for (const std::vector<std::string>& what_ifs :
       {std::vector<std::string>{"hog.1: cgroup /batch; max 10ms"},
        std::vector<std::string>{"/batch: max 10ms / 100ms", "hog.1: cgroup /batch"}}) {
    const RunResult result = RunChanged(what_ifs);
    CHECK(CpuPercent(result, "hog.1") == Near(10, 0.1));
    CHECK(CpuPercent(result, "hog.0") == Near(100, 0.1));
  }
  CHECK(CpuPercent(RunChanged({"hog: policy deadline 3ms 10ms 10ms"}), "hog.0") == Near(30, 0.1));
}

TEST_CASE("a cgroup as the subject means the tasks in it and beneath it") {
  CHECK(TasksAtNice(5, RunChanged({"/web: nice 5"})) == "api");
  CHECK(TasksAtNice(5, RunChanged({"/: nice 5"})) == "api webmail hog.0 hog.1");
  CHECK(TasksAtNice(5, RunChanged({"/web: nice 5", "hog.0: cgroup /web", "api: cgroup /"})) ==
        "hog.0");
  CHECK(TasksAtNice(5, RunChanged({"/web: cgroup /webmail", "/webmail: nice 5"})) == "api webmail");
  CHECK(TasksAtNice(0, RunChanged({"/web: remove"})) == "webmail hog.0 hog.1");
}

TEST_CASE("a forked task is in the cgroup that its parent is in at the fork") {
  const std::string launcher = R"(task = [
    { name = "sh", do = ["cgroup /batch", "fork make", "cgroup /", "fork editor"] },
    { name = "make", forked = true, do = ["fork cc"] },
    { name = "cc", forked = true, nice = 1, do = ["run 1ms"] },
    { name = "editor", forked = true, nice = 1, do = ["run 1ms"] }])";
  const RunResult result = RunChanged({"/batch: nice 5"}, launcher);
  CHECK(TasksAtNice(1, result) == "editor");
  CHECK(result.warnings.at(0) == Has{"\"sh\" is not always in \"/batch\""});
  CHECK(TasksAtNice(5, RunChanged({"make: cgroup /new", "/new: nice 5"}, launcher)) == "make cc");
}

TEST_CASE("a task whose name begins with a slash is still a subject") {
  CHECK(TasksAtNice(5, RunChanged({"/bin/*: nice 5"},
                                  "task = [{ name = '/bin/sh', do = ['run 1ms'] }]")) == "/bin/sh");
}

TEST_CASE("a what-if about a cgroup that cannot be carried out is refused") {
  const auto error = [](const char* what_if) { return ErrorOf(TryChanged({what_if})); };
  CHECK(error("/wbe: weight 5") == Has{"did you mean \"/web\"?"});
  CHECK(error("/batch: nice 5") == Has{"'TASKS: cgroup /batch; weight 10'"});
  CHECK(error("hog: weight 5") == Has{"'hog: cgroup /new; weight 5'"});
  CHECK(error("hog: cgroup batch") == Has{"must begin with a slash"});
  CHECK(error("/: weight 5") == Has{"has no settings"});
  CHECK(error("/web: weight 0") == Has{"use 1 to 10000"});
  CHECK(error("/web: weight 5; idle") == Has{"an idle cgroup has no weight"});
  CHECK(error("/web: max 5ms") == Has{"the burst 10ms is above the quota"});
  CHECK(error("realtime_limit 95%") == Has{"950ms / 1s"});
}

TEST_CASE("a what-if or a parameter sets the real-time limit of any workload") {
  const std::string rt_app = R"({"global": {"duration": 2}, "tasks": {
    "fifo": {"policy": "SCHED_FIFO", "run": -1}, "other": {"run": -1}}})";
  CHECK(CpuPercent(RunChanged({"realtime_limit 950ms / 1s"}, rt_app), "other") == Near(5, 0.1));
  CHECK(Ok(ParseWorkloadWith({{"realtime_limit", "9ms/10ms"}}, rt_app, "w")).realtime_limit ==
        Bandwidth{9ms, 10ms});
}

TEST_CASE("a cgroup's settings are parameters that need no declaration") {
  const auto web_with = [](const std::vector<Setting>& params) {
    return Ok(ParseWorkloadWith(params, kService, "w")).cgroups.at(0);
  };
  CHECK(web_with({{"/web.max", "30ms"}}).max == Bandwidth{30ms, 50ms});
  CHECK(web_with({{"/web.max", "none"}, {"/web.burst", "5ms"}}).burst == 0ms);
  CHECK(ErrorOf(ParseWorkloadWith({{"/web.wieght", "5"}}, kService, "w")) ==
        Has{"did you mean \"weight\"?"});
}

}  // namespace
}  // namespace plugsched
