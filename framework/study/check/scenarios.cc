#include "framework/study/check/scenarios.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/input/workload_reader.h"
#include "framework/model/metric.h"

namespace plugsched {
namespace {

// `tasks` are inline TOML tables, and `settings` are any other keys of a workload file.
Workload OnCpus(int cpus, const std::vector<std::string>& tasks, const std::string& settings = "") {
  const std::string text = absl::StrCat("machine.cpus = ", cpus, "\ntask = [",
                                        absl::StrJoin(tasks, ", "), "]\n", settings);
  return ParseWorkload(text, "scenario").value();
}

// The same tasks on one CPU, on two, and on a machine with SMT, two nodes and uneven speeds.
std::vector<Workload> OnEachMachine(const std::vector<std::string>& tasks,
                                    const std::string& settings = "") {
  const std::string uneven = R"(
      machine.cpus_per_core = 2
      machine.cpus_per_node = 4
      machine.speed = [1, 1, 1, 1, 0.5, 0.5])";
  return {OnCpus(1, tasks, settings), OnCpus(2, tasks, settings),
          OnCpus(6, tasks, settings + uneven)};
}

WeaknessFinder FindingOf(const std::string& kind) {
  return [kind](const RunResult& result) -> std::string {
    for (const Finding& finding : result.findings) {
      if (finding.kind == kind)
        return absl::StrCat("on ", Counted(result.cpus, "CPU"), ", ", finding.message);
    }
    return "";
  };
}

double Measured(const RunResult& result, Metric metric, const std::string& task) {
  return Measure(result, metric, TasksNamed(result, {task})).value_or(0);
}

std::string IgnoresNice(const RunResult& result) {
  const double strong = Measured(result, Metric::kCpuTime, "strong");
  const double weak = Measured(result, Metric::kCpuTime, "weak");
  if (strong > 1.1 * weak) return "";
  return absl::StrCat("nice has little effect: nice -10 got ", FormatValue(strong, Unit::kTime),
                      " and nice 19 got ", FormatValue(weak, Unit::kTime));
}

std::string WakesLate(const RunResult& result) {
  constexpr double kNoticeableNs = 50e6;
  const double latency = Measured(result, Metric::kLatencyP99, "typist");
  if (latency < kNoticeableNs) return "";
  return absl::StrCat("beside four hogs, a task that mostly sleeps waits ",
                      FormatValue(latency, Unit::kTime), " (p99)");
}

}  // namespace

std::vector<Scenario> FixedScenarios() {
  const std::string hogs = "{ name = 'hog', count = 3, do = ['run 350ms'] }";
  const std::string sleepers =
      "{ name = 'sleeper', count = 2, repeat = 40, do = ['run 1.3ms', 'sleep 4.1ms'] }";
  return {
      {"hogs", OnEachMachine({hogs})},
      {"sleep and wake", OnEachMachine({sleepers, R"(
          { name = 'reader', count = 2, repeat = 40, do = ['run 400us', 'disk 2ms', 'net 1ms'] })"})},
      {"yield",
       OnEachMachine(
           {"{ name = 'polite', count = 2, repeat = 40, do = ['run 700us', 'yield'] }", hogs})},
      {"fork, exec and exit", OnEachMachine({R"(
          { name = 'parent', count = 2, repeat = 5, do = [
              'run 1ms', 'fork child', 'fork thread', 'fork child max 2', 'join'] },
          { name = 'child', count = 0, do = ['exec', 'run 3ms', 'sleep 1ms'] },
          { name = 'thread', count = 0, kind = 'thread', do = ['run 2ms'] })"})},
      {"exit in every state", OnEachMachine({hogs, sleepers, R"(
          { name = 'killer', policy = 'fifo 1', do = [
              'sleep 32ms', 'kill hog', 'sleep 2ms', 'kill sleeper'] },
          { name = 'bystander', do = ['run 100ms'] })"})},
      {"affinity",
       {OnCpus(2, {R"(
          { name = 'pinned', count = 2, cpus = [1], do = ['run 50ms', 'sleep 1ms', 'run 50ms'] })"}),
        OnCpus(4, {R"(
          { name = 'rover', count = 2, repeat = 5, do = [
              'cpus 3', 'run 5ms', 'cpus 0-1', 'sleep 1ms', 'run 5ms', 'cpus all'] })"}),
        OnCpus(4, {hogs, R"(
          { name = 'boss', repeat = 5, do = [
              'cpus 1 for hog', 'sleep 20ms', 'cpus 2-3 for hog', 'sleep 20ms'] })"})}},
      {"renice and policies", OnEachMachine({hogs, sleepers, R"(
          { name = 'boss', repeat = 5, do = [
              'nice 20 for hog', 'nice -20 for sleeper', 'sleep 7ms', 'nice -20 for hog',
              'policy idle for hog', 'sleep 7ms', 'policy batch for hog', 'nice 3'] })"})},
      {"real-time interruptions", OnEachMachine({hogs, sleepers, R"(
          { name = 'urgent', count = 2, repeat = 20, policy = 'fifo 10', do = [
              'sleep 3.3ms', 'run 2ms'] },
          { name = 'convert', repeat = 5, do = [
              'run 2ms', 'policy rr 5', 'run 2ms', 'policy normal'] })"})},
      {"locks and loans",
       OnEachMachine({R"(
          { name = 'holder', count = 2, repeat = 5, do = [
              'lock inherit', 'run 3ms', 'unlock inherit',
              'lock kernel', 'disk 1ms', 'unlock kernel'] },
          { name = 'urgent', repeat = 20, policy = 'fifo 10', do = [
              'sleep 2ms', 'lock inherit', 'unlock inherit'] })",
                      hogs},
                     "mutex = { inherit.inherit = true, kernel.kernel = true }")},
      {"taking over in mid-run", OnEachMachine({hogs, sleepers}, "switch = [{ at = '101ms' }]")},
      {"nice",
       {OnCpus(1, {R"(
          { name = 'strong', nice = -10, do = ['spin 20s'] },
          { name = 'weak', nice = 19, do = ['spin 20s'] })"})},
       IgnoresNice},
      {"wake latency",
       {OnCpus(1, {R"(
          { name = 'hog', count = 4, do = ['spin 20s'] },
          { name = 'typist', repeat = 200, do = ['sleep 47.3ms', 'run 1.1ms'] })"})},
       WakesLate},
      {"starvation",
       {OnCpus(1, {R"(
          { name = 'hog', do = ['spin 20s'] },
          { name = 'busy', count = 10, repeat = 200, do = ['sleep 20ms +- 5%', 'run 8ms +- 5%'] })"})},
       FindingOf("starvation")},
      {"idle CPUs",
       {OnCpus(4, {"{ name = 'crowded', count = 4, cpus = [0], do = ['cpus all', 'run 2s'] }"}),
        OnCpus(4, {R"(
          { name = 'worker', count = 8, repeat = 300, do = [
              'run 2ms +- 50%', 'sleep 2ms +- 50%'] })"})},
       FindingOf("idle_cpu")},
  };
}

}  // namespace plugsched
