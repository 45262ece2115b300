#include "framework/report/imported_workload.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "framework/report/fidelity_report.h"
#include "framework/report/table.h"
#include "framework/report/workload_toml.h"

namespace plugsched {

std::string ImportedWorkloadToml(const Workload& workload) {
  const std::string preface = absl::StrCat("Imported from ", Printable(workload.file),
                                           ". A semaphore \"a>b\" holds a's wake-ups of b.\n",
                                           FidelityText(workload.fidelity, kDefaultWidth - 2));
  std::string text;
  for (const absl::string_view line : absl::StrSplit(preface, '\n', absl::SkipEmpty())) {
    absl::StrAppend(&text, "# ", line, "\n");
  }
  return absl::StrCat(text, "\n", WorkloadToml(workload, {.from_trace = true}));
}

}  // namespace plugsched
