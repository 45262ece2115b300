// Decides which sections and rows the table of a comparison has. The columns may have different
// groups and requests, which are matched by name.
#pragma once

#include <span>
#include <vector>

#include "framework/model/workload.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

// The rows that one section of the table may have, and its tasks in each run.
struct SectionPlan {
  ComparedTasks section;
  std::vector<Metric> metrics;
  std::vector<Selection> selections;  // by column, then by seed
};

// The plans point into the runs of `comparison`.
std::vector<SectionPlan> PlanSections(std::span<const Workload> workloads,
                                      const Comparison& comparison);

}  // namespace plugsched
