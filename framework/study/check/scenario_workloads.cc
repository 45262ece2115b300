#include "framework/study/check/scenario_workloads.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "framework/input/workload_reader.h"

namespace plugsched {

Workload OnCpus(int cpus, const std::vector<std::string>& tasks, const std::string& settings) {
  const std::string text = absl::StrCat("machine.cpus = ", cpus, "\ntask = [",
                                        absl::StrJoin(tasks, ", "), "]\n", settings);
  return ParseWorkload(text, "scenario").value();
}

std::vector<Workload> OnEachMachine(const std::vector<std::string>& tasks,
                                    const std::string& settings) {
  const std::string uneven = R"(
      machine.cpus_per_core = 2
      machine.cpus_per_node = 4
      machine.speed = [1, 1, 1, 1, 0.5, 0.5])";
  return {OnCpus(1, tasks, settings), OnCpus(2, tasks, settings),
          OnCpus(6, tasks, settings + uneven)};
}

}  // namespace plugsched
