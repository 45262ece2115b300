#include "framework/input/workload_reader.h"

#include "framework/input/document.h"
#include "framework/input/machine_reader.h"
#include "framework/input/rt_app_workload.h"
#include "framework/input/shipped.h"
#include "framework/input/text_file.h"
#include "framework/input/toml_workload.h"
#include "framework/model/status.h"

namespace plugsched {
namespace {

// After any comment lines, TOML never begins with a brace or a slash.
bool LooksLikeJson(const std::string& text) {
  size_t start = text.find_first_not_of(" \t\n");
  while (start != std::string::npos && text[start] == '#') {
    start = text.find_first_not_of(" \t\n", text.find('\n', start));
  }
  return start != std::string::npos && (text[start] == '{' || text[start] == '/');
}

}  // namespace

absl::StatusOr<Workload> ParseWorkload(const std::string& text, const std::string& file) {
  if (LooksLikeJson(text)) {
    PS_ASSIGN_OR_RETURN(const Node root, ParseLooseJson(text, file));
    return ReadRtAppWorkload(root);
  }
  PS_ASSIGN_OR_RETURN(const Node root, ParseToml(text, file));
  return ReadTomlWorkload(root);
}

absl::StatusOr<Workload> ReadWorkloadFile(const std::string& name) {
  PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name));
  PS_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path));
  return ParseWorkload(text, path);
}

bool HoldsNoWorkload(const std::string& path) {
  const std::string text = ReadTextFile(path).value_or("");
  const absl::StatusOr<Node> root = (LooksLikeJson(text) ? ParseLooseJson : ParseToml)(text, path);
  return root.ok() && (IsMachineFile(*root) || root->Find("format_version") != nullptr);
}

}  // namespace plugsched
