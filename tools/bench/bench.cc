// Measures the simulator's speed and memory under every built-in plugin, or under those named.
// Each figure is the best of a few runs, each in a fresh process, reading and findings included.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "framework/input/workload_reader.h"
#include "framework/report/table.h"
#include "framework/study/runs.h"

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

struct Cost {
  double seconds = std::numeric_limits<double>::max();
  double megabytes = 0;
};

double SecondsIn(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

std::optional<Cost> CostOf(const Plugin& plugin) {
  Cost cost;
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    const pid_t child = fork();
    if (child == 0) {
      const absl::StatusOr<Workload> workload = ParseWorkload(kWorkload, "benchmark");
      const Contender contender{plugin};
      _exit(workload.ok() && RunJob({&*workload, &contender}).ok() ? 0 : 1);
    }
    int status = 0;
    rusage usage{};
    if (child < 0 || wait4(child, &status, 0, &usage) != child || status != 0) return std::nullopt;
    cost.seconds = std::min(cost.seconds, SecondsIn(usage.ru_utime) + SecondsIn(usage.ru_stime));
    cost.megabytes = std::max(cost.megabytes, static_cast<double>(usage.ru_maxrss) / 1024);
  }
  return cost;
}

int Bench(const std::vector<std::string>& names) {
  std::vector<Row> rows{{"scheduler", "CPU seconds", "peak MB", "target"}};
  for (const Plugin& plugin : BuiltInPlugins()) {
    if (!names.empty() && std::ranges::count(names, plugin.name()) == 0) continue;
    const std::optional<Cost> cost = CostOf(plugin);
    if (!cost) {
      std::cerr << "error: the run under " << plugin.name() << " failed\n";
      return 1;
    }
    const bool met = cost->seconds < kTargetSeconds && cost->megabytes < kTargetMegabytes;
    rows.push_back({plugin.name(), absl::StrFormat("%.3f", cost->seconds),
                    absl::StrFormat("%.1f", cost->megabytes), met ? "met" : "MISSED"});
  }
  std::cout << "60 simulated seconds of 64 tasks (run 1 ms, sleep 9 ms) on 8 CPUs\n"
            << "Target: under " << kTargetSeconds << " s and " << kTargetMegabytes << " MB\n\n"
            << Columns(rows, "<>");
  return 0;
}

}  // namespace
}  // namespace plugsched

int main(int argc, char** argv) { return plugsched::Bench({argv + 1, argv + argc}); }
