// Builds the workloads of `check`'s fixed scenarios from short pieces of TOML.
#pragma once

#include <string>
#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// `tasks` are inline TOML tables, and `settings` are any other keys of a workload file.
Workload OnCpus(int cpus, const std::vector<std::string>& tasks, const std::string& settings = "");

// The same tasks on one CPU, on two, and on a machine with SMT, two nodes and uneven speeds.
std::vector<Workload> OnEachMachine(const std::vector<std::string>& tasks,
                                    const std::string& settings = "");

}  // namespace plugsched
