// Each plugin against its original on one CPU. one-cpu.csv holds what the originals' own functions
// do in 300 s, and docs/fidelity.md says how that was measured.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "absl/strings/str_cat.h"
#include "tests/reference/rows.h"
#include "tests/schedulers/every_plugin.h"
#include "tests/support/simulate.h"

namespace plugsched {
namespace {

constexpr double kShareMargin = 0.3;    // points of CPU
constexpr double kLatencyMargin = 0.5;  // ms
constexpr double kSwitchMargin = 0.1;   // of the rate

std::string WorkloadOf(const std::vector<Row>& tasks) {
  const std::map<std::string, std::string> app_steps{{"light", "'run 2.3ms', 'sleep 17.9ms'"},
                                                     {"heavy", "'run 70.3ms', 'sleep 31.7ms'"},
                                                     {"crowd", "'run 1.1ms', 'sleep 9.3ms'"},
                                                     {"x_sleepy", "'run 1.1ms', 'sleep 47.3ms'"}};
  std::string text = "duration = '300s'\n";
  for (const Row& task : tasks) {
    const bool app = task.at("task") == "app";
    absl::StrAppend(&text, "[[task]]\nname = '", task.at("task"), "'\nnice = ", task.at("nice"),
                    "\nrepeat = 'forever'\ndo = [",
                    app ? app_steps.at(task.at("scenario")) : "'run forever'", "]\n");
  }
  return text;
}

Near Range(const Row& row, const std::string& low, const std::string& high, double margin) {
  const double least = std::stod(row.at(low));
  const double most = std::stod(row.at(high));
  return {(least + most) / 2, (most - least) / 2 + margin};
}

void CheckRow(const RunResult& result, const Row& row) {
  INFO(row.at("scheduler"), " ", row.at("scenario"), " ", row.at("task"));
  const TaskResult& task = TaskNamed(result, row.at("task"));
  CHECK(CpuPercent(result, task.name) == Range(row, "cpu_pct_min", "cpu_pct_max", kShareMargin));
  if (!row.at("lat_min").empty()) {
    CHECK(1000 * Seconds(task.wake_latency.mean) ==
          Range(row, "lat_min", "lat_max", kLatencyMargin));
  }
  // 4BSD's figures count the visit of its sweeper, once a second, which here is no task.
  const double sweeps = row.at("scheduler") == "4bsd" ? 1 : 0;
  const double rate = std::stod(row.at("switches_per_s"));
  CHECK(static_cast<double>(task.dispatches) / Seconds(result.elapsed) ==
        Near(rate, kSwitchMargin * rate + sweeps));
}

TEST_CASE("each plugin matches its original on one CPU") {
  const std::vector<Row> rows = ReadRows("one-cpu.csv");
  std::ptrdiff_t rows_checked = 0;
  for (const Plugin& plugin : PluginsUnderTest()) {
    std::map<std::string, std::vector<Row>> scenarios;
    for (const Row& row : rows) {
      if (row.at("scheduler") == plugin.name()) scenarios[row.at("scenario")].push_back(row);
    }
    std::vector<std::string> tunables;
    if (plugin.name() == "4bsd" || plugin.name() == "ule") tunables = {"profile=13"};
    for (const auto& [scenario, tasks] : scenarios) {
      const RunResult result = Run(plugin.name(), WorkloadOf(tasks), tunables);
      for (const Row& row : tasks) CheckRow(result, row);
      rows_checked += std::ssize(tasks);
    }
  }
  // Without this count, a row that names no built-in plugin would be passed over in silence.
  const char* only = std::getenv("PLUGSCHED_ONLY");
  CHECK(rows_checked == std::ranges::count_if(rows, [&](const Row& row) {
          return only == nullptr || row.at("scheduler") == only;
        }));
}

}  // namespace
}  // namespace plugsched
