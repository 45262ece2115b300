// Measures the simulator's speed and memory under every built-in plugin, or under those named.
// Each figure is the best of a few runs, each in a fresh process, reading and findings included.
#include <algorithm>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "framework/input/workload_reader.h"
#include "framework/report/table.h"
#include "framework/study/runs.h"
#include "tools/bench/measure.h"

namespace plugsched {
namespace {
constexpr int kRepeats = 5;
constexpr double kTargetSeconds = 0.3;
constexpr double kTargetMegabytes = 20;
constexpr const char* kWorkload = R"(
  duration = "60s"
  machine.cpus = 8
  task = [{ name = "t", count = 64, repeat = "forever", do = ["run 1ms", "sleep 9ms"] }]
)";

}  // namespace

bool BenchSimulator(const std::vector<std::string>& schedulers) {
  std::vector<Row> rows{{"scheduler", "CPU seconds", "peak MB", "target"}};
  for (const Plugin& plugin : BuiltInPlugins()) {
    if (!schedulers.empty() && std::ranges::count(schedulers, plugin.name()) == 0) continue;
    const std::optional<Cost> cost = CostOf(
        [&] {
          const absl::StatusOr<Workload> workload = ParseWorkload(kWorkload, "benchmark");
          const Contender contender{plugin};
          return workload.ok() && RunJob({&*workload, &contender}).ok();
        },
        kRepeats);
    if (!cost) return false;
    const bool met = cost->seconds < kTargetSeconds && cost->megabytes < kTargetMegabytes;
    rows.push_back({plugin.name(), absl::StrFormat("%.3f", cost->seconds),
                    absl::StrFormat("%.1f", cost->megabytes), met ? "met" : "MISSED"});
  }
  std::cout << "60 simulated seconds of 64 tasks (run 1 ms, sleep 9 ms) on 8 CPUs\n"
            << "Target: under " << kTargetSeconds << " s and " << kTargetMegabytes << " MB\n\n"
            << Columns(rows, "<>");
  return true;
}

}  // namespace plugsched
