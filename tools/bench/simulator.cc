// Measures the simulator's speed and memory under the named plugins, or else under every built-in
// plugin. Each figure is the best of a few runs in fresh processes, and includes the time to read
// the workload and to look for findings.
#include <algorithm>
#include <iostream>

#include "absl/strings/str_format.h"
#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/os/shared_memory.h"
#include "framework/report/table.h"
#include "framework/study/runs.h"
#include "tools/bench/measure.h"

namespace plugsched {
namespace {

constexpr int kRepeats = 3;

// Tasks that each run for 1 ms at a time, and together keep the CPUs 80% busy.
struct Load {
  int cpus;
  int tasks;
  int seconds;
};

struct Speed {
  Cost cost;
  double switches = 0;
};

absl::StatusOr<Speed> SpeedOf(const Plugin& plugin, Load load, int repeats = kRepeats) {
  const int period_us = static_cast<int>(int64_t{1250} * load.tasks / load.cpus);
  const bool scattered = load.tasks > 64;
  const std::string text = absl::StrFormat(
      "duration = '%ds'\nmachine.cpus = %d\n"
      "task = [{ name = 't', count = %d, start = '0s..%dus', repeat = 'forever', do = ['run 1ms', "
      "'sleep %dus%s'] }]",
      load.seconds, load.cpus, load.tasks, scattered ? period_us : 0, period_us - 1000,
      scattered ? " +- 10%" : "");
  const std::shared_ptr<int64_t> switches = MapShared<int64_t>();
  const std::optional<Cost> cost = CostOf(
      [&] {
        const absl::StatusOr<Workload> workload = ParseWorkload(text, "benchmark");
        const Contender contender{plugin};
        const absl::StatusOr<RunResult> result =
            workload.ok() ? RunJob({&*workload, &contender}) : workload.status();
        if (result.ok()) *switches = result->switches;
        return result.ok();
      },
      repeats);
  if (!cost) return absl::InternalError("a run failed");
  return Speed{*cost, static_cast<double>(*switches)};
}

absl::StatusOr<Row> RowOf(const Plugin& plugin) {
  PS_ASSIGN_OR_RETURN(const Speed usual, SpeedOf(plugin, {8, 64, 60}));
  PS_ASSIGN_OR_RETURN(const Speed longer, SpeedOf(plugin, {8, 64, 600}, 1));
  PS_ASSIGN_OR_RETURN(const Speed few, SpeedOf(plugin, {8, 1000, 300}, 1));
  PS_ASSIGN_OR_RETURN(const Speed many, SpeedOf(plugin, {8, 100'000, 300}, 1));
  PS_ASSIGN_OR_RETURN(const Speed wide, SpeedOf(plugin, {1024, 100'000, 1}, 1));
  const auto cell = [](double value) { return absl::StrFormat("%.1f", value); };
  return Row{plugin.name(),
             absl::StrFormat("%.0f", 60 / usual.cost.seconds),
             cell(usual.switches / usual.cost.seconds / 1e6),
             cell(usual.cost.megabytes),
             cell(longer.cost.megabytes),
             cell(many.cost.seconds / many.switches * few.switches / few.cost.seconds),
             cell(wide.cost.megabytes)};
}

}  // namespace

bool BenchSimulator(const std::vector<std::string>& schedulers) {
  std::vector<Row> rows{{"scheduler", "simulated s/s", "M switches/s", "MB", "MB, x10 longer",
                         "growth", "MB, widest"}};
  for (const Plugin& plugin : BuiltInPlugins()) {
    if (!schedulers.empty() && std::ranges::count(schedulers, plugin.name()) == 0) continue;
    const absl::StatusOr<Row> row = RowOf(plugin);
    if (!row.ok()) return false;
    rows.push_back(*row);
  }
  std::cout << Columns(rows, "<>")
            << "\nThe first three are for 60 s of 64 tasks (run 1 ms, sleep 9 ms) on 8 CPUs. "
               "Growth is that of the\n"
               "time for each dispatch from 1,000 to 100,000 tasks at the same load; the target is "
               "4 at most.\n"
               "The widest run has 100,000 tasks on 1,024 CPUs; the target is 400 MB.\n";
  return true;
}

}  // namespace plugsched
