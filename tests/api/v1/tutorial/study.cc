// plugsched as a library: two hogs under ULE, and what each got.
#include <iostream>

#include "framework/input/workload_reader.h"
#include "framework/model/status.h"
#include "framework/sim/simulator.h"

namespace {

absl::Status Study() {
  PS_ASSIGN_OR_RETURN(const auto workload, plugsched::ParseWorkload(R"(
    duration = "10s"
    task = [{ name = "hog", count = 2, do = ["run forever"] }])",
                                                                    "hogs"));
  PS_ASSIGN_OR_RETURN(const auto plugin, plugsched::FindPlugin("ule"));
  PS_ASSIGN_OR_RETURN(const auto result,
                      plugsched::Simulate(workload, plugin, {.tunables = {{"slice", "6"}}}));
  for (const plugsched::TaskResult& task : result.tasks) {
    std::cout << task.name << " ran for " << plugsched::FormatRoughly(task.run) << "\n";
  }
  return absl::OkStatus();
}

}  // namespace

int main() {
  const absl::Status status = Study();
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
