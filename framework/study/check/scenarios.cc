#include "framework/study/check/scenarios.h"

#include "absl/strings/str_cat.h"
#include "framework/model/metric.h"

namespace plugsched {
namespace {

using Weakness = std::function<std::string(const RunResult&)>;

// The same tasks on one CPU, on two, and on a machine with SMT, two nodes and uneven speeds.
std::vector<Sketch> OnEachMachine(const std::vector<SketchTask>& tasks,
                                  const SketchKeys& keys = {}) {
  const SketchKeys varied{
      {"cpus_per_core", "2"}, {"cpus_per_node", "4"}, {"speed", "[1, 1, 1, 1, 0.5, 0.5]"}};
  return {{1, tasks, {}, keys}, {2, tasks, {}, keys}, {6, tasks, varied, keys}};
}

Weakness FindingOf(const std::string& kind) {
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
  constexpr double kNoticeable = 50e6;
  const double latency = Measured(result, Metric::kLatencyP99, "typist");
  if (latency < kNoticeable) return "";
  return absl::StrCat("beside four hogs, a task that mostly sleeps waits ",
                      FormatValue(latency, Unit::kTime), " (p99)");
}

}  // namespace

std::vector<Scenario> DirectedScenarios() {
  const SketchKeys few{{"repeat", "5"}};
  const SketchKeys many{{"repeat", "40"}};
  const SketchKeys urgent{{"repeat", "20"}, {"policy", "\"fifo 10\""}};
  const SketchTask hogs{"hog", 3, {}, {"run 350ms"}};
  const SketchTask sleepers{"sleeper", 2, many, {"run 1.3ms", "sleep 4.1ms"}};
  const SketchTask child{"child", 0, {}, {"exec", "run 3ms", "sleep 1ms"}};
  return {
      {"hogs", OnEachMachine({hogs})},
      {"sleep and wake",
       OnEachMachine({sleepers, {"reader", 2, many, {"run 400us", "disk 2ms", "net 1ms"}}})},
      {"yield", OnEachMachine({{"polite", 2, many, {"run 700us", "yield"}}, hogs})},
      {"fork, exec and exit",
       OnEachMachine({{"parent",
                       2,
                       few,
                       {"run 1ms", "fork child", "fork thread", "fork child max 2", "join"}},
                      child,
                      {"thread", 0, {{"kind", "\"thread\""}}, {"run 2ms"}}})},
      {"exit in every state",
       OnEachMachine({hogs,
                      sleepers,
                      {"killer",
                       1,
                       {{"policy", "\"fifo 1\""}},
                       {"sleep 32ms", "kill hog", "sleep 2ms", "kill sleeper"}},
                      {"bystander", 1, {}, {"run 100ms"}}})},
      {"affinity",
       {{2, {{"pinned", 2, {{"cpus", "[1]"}}, {"run 50ms", "sleep 1ms", "run 50ms"}}}},
        {4,
         {{"rover",
           2,
           few,
           {"cpus 3", "run 5ms", "cpus 0-1", "sleep 1ms", "run 5ms", "cpus all"}}}},
        {4,
         {hogs,
          {"boss", 1, few, {"cpus 1 for hog", "sleep 20ms", "cpus 2-3 for hog", "sleep 20ms"}}}}}},
      {"renice and policies",
       OnEachMachine({hogs,
                      sleepers,
                      {"boss",
                       1,
                       few,
                       {"nice 20 for hog", "nice -20 for sleeper", "sleep 7ms", "nice -20 for hog",
                        "policy idle for hog", "sleep 7ms", "policy batch for hog", "nice 3"}}})},
      {"real-time interruptions",
       OnEachMachine(
           {hogs,
            sleepers,
            {"urgent", 2, urgent, {"sleep 3.3ms", "run 2ms"}},
            {"convert", 1, few, {"run 2ms", "policy rr 5", "run 2ms", "policy normal"}}})},
      {"locks and loans",
       OnEachMachine(
           {{"holder",
             2,
             few,
             {"lock inherit; run 3ms; unlock inherit", "lock kernel; disk 1ms; unlock kernel"}},
            {"urgent", 1, urgent, {"sleep 2ms", "lock inherit; unlock inherit"}},
            hogs})},
      {"taking over in mid-run",
       OnEachMachine({hogs, sleepers}, {{"switch", "[{ at = \"101ms\" }]"}})},
      {"nice",
       {{1,
         {{"strong", 1, {{"nice", "-10"}}, {"spin 20s"}},
          {"weak", 1, {{"nice", "19"}}, {"spin 20s"}}}}},
       IgnoresNice},
      {"wake latency",
       {{1,
         {{"hog", 4, {}, {"spin 20s"}},
          {"typist", 1, {{"repeat", "200"}}, {"sleep 47.3ms", "run 1.1ms"}}}}},
       WakesLate},
      {"starvation",
       {{1,
         {{"hog", 1, {}, {"spin 20s"}},
          {"busy", 10, {{"repeat", "200"}}, {"sleep 20ms +- 5%", "run 8ms +- 5%"}}}}},
       FindingOf("starvation")},
      {"idle CPUs",
       {{4, {{"crowded", 4, {{"cpus", "[0]"}}, {"cpus all", "run 2s"}}}},
        {4, {{"worker", 8, {{"repeat", "300"}}, {"run 2ms +- 50%", "sleep 2ms +- 50%"}}}}},
       FindingOf("idle_cpu")},
  };
}

}  // namespace plugsched
