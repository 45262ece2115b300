#include "framework/study/check/scenarios.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/model/measurement.h"
#include "framework/study/check/scenario_workloads.h"
#include "framework/study/difference.h"

namespace plugsched {
namespace {

WeaknessFinder FindingOf(const std::string& kind) {
  return [kind](const RunResult& result) -> std::string {
    for (const Finding& finding : result.findings) {
      if (finding.kind == kind)
        return absl::StrCat("on ", Counted(result.cpus, "CPU"), ", ", finding.message);
    }
    return "";
  };
}

// The nice scenario runs in phases, each with two new hogs. Every second phase creates its hogs in
// the opposite order, so a round of two phases favours neither hog.
constexpr Duration kNicePhase = std::chrono::seconds(3);
constexpr int kNiceRounds = 5;
constexpr std::array<std::pair<int, int>, 3> kNicePairs{{{-10, 19}, {-20, 0}, {0, 10}}};

// A killer ends the hogs, because a hog that timed itself would make up for a late start.
Workload TwoHogsAtNice(std::pair<int, int> nice_values) {
  std::vector<std::string> tasks;
  std::vector<std::string> killer_steps;
  for (int phase = 0; phase < 2 * kNiceRounds; ++phase) {
    killer_steps.push_back(absl::StrCat("'sleep ", FormatDuration(kNicePhase), "'"));
    for (const int nice : {nice_values.first, nice_values.second}) {
      const std::string name = absl::StrCat("hog", tasks.size());
      tasks.push_back(absl::StrCat("{ name = '", name, "', nice = ", nice, ", start = '",
                                   FormatDuration(phase * kNicePhase),
                                   "', do = ['run forever'] }"));
      killer_steps.push_back("'kill " + name + "'");
    }
    std::swap(nice_values.first, nice_values.second);
  }
  tasks.push_back(absl::StrCat("{ name = 'killer', policy = 'fifo 1', do = [",
                               absl::StrJoin(killer_steps, ", "), "] }"));
  return OnCpus(1, tasks);
}

std::vector<Workload> NiceWorkloads() {
  std::vector<Workload> workloads(kNicePairs.size());
  std::ranges::transform(kNicePairs, workloads.begin(), TwoHogsAtNice);
  return workloads;
}

// Any pair of nice values may be inverted, but only the widest pair must have a clear effect.
std::string MisusesNice(const RunResult& result) {
  constexpr double kLeastEffect = 1.1;
  std::map<int, std::vector<double>> cpu_times;  // of each nice value, in each round
  for (const TaskResult& task : result.tasks) {
    if (task.policy.realtime()) continue;
    std::vector<double>& rounds = cpu_times.try_emplace(task.nice, kNiceRounds).first->second;
    rounds[task.start / (2 * kNicePhase)] += static_cast<double>(task.run.count());
  }
  const auto& [low_nice, strong] = *cpu_times.begin();
  const auto& [high_nice, weak] = *cpu_times.rbegin();
  const double strong_total = std::accumulate(strong.begin(), strong.end(), 0.0);
  const double weak_total = std::accumulate(weak.begin(), weak.end(), 0.0);
  const std::string figures =
      absl::StrCat("nice ", low_nice, " got ", FormatValue(strong_total, Unit::kTime), " and nice ",
                   high_nice, " got ", FormatValue(weak_total, Unit::kTime));
  const Difference gain = PairedDifference(
      strong, weak, MarginFor(Unit::kTime, strong_total / kNiceRounds), kNicePairs.size());
  if (gain.outcome == Difference::Outcome::kHigher) return "nice is inverted: " + figures;
  const bool is_widest = std::pair(low_nice, high_nice) == kNicePairs.front();
  if (!is_widest || strong_total > kLeastEffect * weak_total) return "";
  return "nice has little effect: " + figures;
}

// The first two workloads need load balancing, and leave a balancer time to react. In each of the
// others, a task again and again becomes runnable on a busy CPU while another CPU is idle. The
// steps "cpus 0" and "cpus all" take a task back to the busy CPU, so that one lucky migration does
// not end the test. Each run ends with its work, because unused time is judged as a share of the
// whole run.
std::vector<Workload> IdleCpuWorkloads() {
  const auto until = [](const std::string& task) { return "until = '" + task + "'"; };
  const auto evicted_by = [&](const std::string& name, const std::string& intruder_key) {
    return OnCpus(
        2,
        {"{ name = '" + name + "', repeat = 20, do = ['cpus 0', 'cpus all', 'run 150ms +- 20%'] }",
         "{ name = 'intruder', cpus = [0], repeat = 200, " + intruder_key +
             ", do = ['sleep 40ms +- 20%', 'run 40ms +- 20%'] }"},
        until(name));
  };
  return {OnCpus(4, {"{ name = 'crowded', count = 4, cpus = [0], do = ['cpus all', 'run 2s'] }"},
                 until("crowded")),
          OnCpus(4, {R"(
              { name = 'worker', count = 8, repeat = 30, do = [
                  'run 40ms +- 50%', 'sleep 40ms +- 50%'] })"},
                 until("worker")),
          OnCpus(2, {R"(
              { name = 'hog', cpus = [0], do = ['spin 20s'] },
              { name = 'woken', repeat = 15, do = [
                  'cpus 0', 'cpus all', 'sleep 2ms +- 50%', 'run 1ms',
                  'cpus 0', 'cpus all', 'disk 2ms +- 50%', 'run 1ms',
                  'cpus 0', 'cpus all', 'net 2ms +- 50%', 'run 1ms'] })"},
                 until("woken")),
          OnCpus(2, {R"(
              { name = 'writer', cpus = [0], repeat = 50, do = ['write pipe', 'run 20ms +- 50%'] },
              { name = 'reader', repeat = 50, do = ['read pipe', 'run 5ms'] })"},
                 until("reader")),
          OnCpus(2, {R"(
              { name = 'parent', repeat = 50, do = ['fork child', 'run 20ms +- 50%', 'join'] },
              { name = 'child', count = 0, do = ['run 5ms'] })"},
                 until("parent")),
          evicted_by("preempted", "nice = -10"),
          evicted_by("displaced", "policy = 'fifo 1'")};
}

std::string WakesLate(const RunResult& result) {
  constexpr double kNoticeableNs = 50e6;
  const Measurement latency =
      MeasurementOf(result, Metric::kLatencyP99, TasksNamed(result, {"typist"}));
  if (latency.value.value_or(0) < kNoticeableNs) return "";
  return absl::StrCat("beside four hogs, a task that mostly sleeps waits ",
                      FormatMeasurement(latency, Unit::kTime), " (p99)");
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
      {"nice", NiceWorkloads(), MisusesNice},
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
      {"idle CPUs", IdleCpuWorkloads(), FindingOf("idle_cpu")},
  };
}

}  // namespace plugsched
