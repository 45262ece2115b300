// Writes a Workload as a TOML file. `import`, `hunt` and `check` all save workloads with it.
//
//   const std::string text = WorkloadToml(workload, {.file = "out/worst.toml"});
#pragma once

#include <string>

#include "framework/model/workload.h"

namespace plugsched {

// Where the text will be saved, and how it is laid out.
struct TomlOptions {
  // Paths to plugins are written relative to this file's folder, which is where the reader looks
  // for them. If there is no file, they stay relative to the current folder.
  std::string file;

  // The layout of `import`: `hz` is always stated, CPUs are listed one by one, and every task has
  // a line for each burst.
  bool from_trace = false;
};

// Returns text that reads back as a workload with the same results. The machine is written in
// place. Default values, unused objects, variants and claims are left out.
//
// An rt-app workload may have shared timers, or several timers for one task. TOML has neither, so
// such periods are written as ordinary `period` steps, and their results can differ.
std::string WorkloadToml(const Workload& workload, const TomlOptions& options = {});

}  // namespace plugsched
