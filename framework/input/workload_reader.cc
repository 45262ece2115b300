#include "framework/input/workload_reader.h"

#include "framework/input/document.h"
#include "framework/input/text_file.h"
#include "framework/input/toml_workload.h"
#include "framework/model/status.h"

namespace plugsched {

absl::StatusOr<Workload> ParseWorkload(const std::string& text, const std::string& file) {
  PS_ASSIGN_OR_RETURN(const Node root, ParseToml(text, file));
  return ReadTomlWorkload(root);
}

absl::StatusOr<Workload> ReadWorkloadFile(const std::string& path) {
  PS_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  return ParseWorkload(text, path);
}

}  // namespace plugsched
