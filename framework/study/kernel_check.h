// The report of `run --live cpusched=native`: a run under the real kernel's scheduler, beside a
// simulation under the plugin that models it.
#pragma once

#include <string>
#include <vector>

#include "framework/report/json.h"
#include "framework/study/closeness.h"

namespace plugsched {

// What is reported in addition to the real run itself.
struct KernelCheck {
  std::string release;           // the kernel's
  std::vector<Cpu> kernel_cpus;  // Linux's number for each of the run's CPUs
  Disturbance disturbance;
  RunResult model;
  std::vector<std::string> assumptions;  // sentences on how the model was set up
  Closeness closeness;
};

// Unless `every_task` is set, the table leaves out most groups of a large workload.
std::string KernelCheckText(const RunResult& kernel, const KernelCheck& check, bool every_task,
                            size_t width);

// Returns the verdict as one line, such as "Close: ...", without a newline.
std::string ClosenessLine(const Closeness& closeness);

// Writes the members "kernel", "model" and "closeness".
void WriteKernelCheck(JsonWriter& json, const KernelCheck& check);

}  // namespace plugsched
