#include "tools/plugsched/verbs/failing_workload.h"

#include <filesystem>

#include "framework/os/text_file.h"
#include "framework/report/workload_toml.h"
#include "tools/plugsched/output.h"

namespace plugsched {

std::string SaveFailingWorkload(const Workload& workload, const std::string& scheduler,
                                const std::string& kind, std::string_view message) {
  const std::string text = absl::StrCat("# ", Printable(message.substr(0, message.find('\n'))),
                                        "\n", WorkloadToml(workload));
  std::string name = absl::StrCat(scheduler, "-", kind, ".toml");
  std::error_code ignored;
  for (int copy = 2;
       std::filesystem::exists(name, ignored) && ReadTextFile(name).value_or("") != text; ++copy) {
    name = absl::StrCat(scheduler, "-", kind, "-", copy, ".toml");
  }
  const absl::Status written = WriteFile(name, text);
  if (written.ok()) return name;
  Warn(std::string(written.message()));
  return "";
}

}  // namespace plugsched
