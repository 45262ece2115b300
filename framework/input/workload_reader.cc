#include "framework/input/workload_reader.h"

#include <set>
#include <utility>

#include "framework/input/document.h"
#include "framework/input/document_size.h"
#include "framework/input/machine_reader.h"
#include "framework/input/rt_app_workload.h"
#include "framework/input/setting_overrides.h"
#include "framework/input/shipped.h"
#include "framework/input/toml_workload.h"
#include "framework/model/status.h"
#include "framework/os/text_file.h"
#include "framework/trace/foreign_formats.h"
#include "framework/trace/trace_text.h"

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

// A file that is neither TOML nor JSON, by its name or by its content, is treated as a trace,
// because the trace reader's error says how to record one.
bool IsTrace(TextStream& stream, const std::string& path) {
  constexpr size_t kHead = size_t{1} << 16;
  if (BeginsAsTrace(stream)) return true;
  const std::string name = Lowercase(path);
  if (name.ends_with(".toml") || name.ends_with(".json") || !stream.fault().empty()) return false;
  const std::string head(stream.Peek(kHead));
  return !LooksLikeJson(head) && head.find("task") == std::string::npos &&
         head.find(" = ") == std::string::npos;
}

absl::StatusOr<Workload> ParseText(const std::string& text, const std::string& file,
                                   const std::vector<Setting>& params) {
  if (LooksLikeJson(text)) {
    PS_RETURN_IF_ERROR(CheckDocumentSize(text, file, Syntax::kJson));
    PS_ASSIGN_OR_RETURN(const Node root, ParseLooseJson(text, file));
    if (root.Find("format_version") != nullptr)
      return root.Error("these are saved results, not a workload");
    return ReadRtAppWorkload(root);
  }
  PS_ASSIGN_OR_RETURN(Node root, ParseToml(text, file));
  return ReadTomlWorkload(std::move(root), params);
}

// The reader has already substituted those of `params` that the file declares. Any other must be a
// built-in parameter.
absl::StatusOr<Workload> WithOtherParams(const std::vector<Setting>& params,
                                         absl::StatusOr<Workload> workload) {
  if (!workload.ok() || params.empty()) return workload;
  std::set<std::string> names;
  for (const Setting& param : workload->params) names.insert(param.name);
  for (const Workload& variant : workload->variants) {
    for (const Setting& param : variant.params) names.insert(param.name);
  }
  std::vector<Setting> built_in;
  for (const Setting& param : params) {
    if (names.contains(param.name)) continue;
    if (IsBuiltInParam(param.name)) {
      std::erase_if(built_in, [&](const Setting& old) { return old.name == param.name; });
      built_in.push_back(param);
      continue;
    }
    return At({workload->file},
              BadInput(names.empty()
                           ? "it has no [params], so there is no parameter " + Quoted(param.name)
                           : Unknown("parameter", param.name, {names.begin(), names.end()})));
  }
  PS_RETURN_IF_ERROR(OverrideBuiltInParams(built_in, *workload));
  for (Workload& variant : workload->variants)
    PS_RETURN_IF_ERROR(OverrideBuiltInParams(built_in, variant));
  return workload;
}

absl::StatusOr<Workload> ReadWrittenWorkload(TextStream& stream, const std::string& path,
                                             const std::vector<Setting>& params,
                                             const TraceOptions& options) {
  if (!options.tree.empty() || options.background) {
    return At({path}, BadInput("--tree and --background are for traces, and this is a workload"));
  }
  PS_ASSIGN_OR_RETURN(const std::string text, ReadWholeText(stream, path));
  return ParseWorkloadWith(params, text, path);
}

}  // namespace

absl::StatusOr<Workload> ParseWorkload(const std::string& text, const std::string& file) {
  return ParseWorkloadWith({}, text, file);
}

absl::StatusOr<Workload> ParseWorkloadWith(const std::vector<Setting>& params,
                                           const std::string& text, const std::string& file) {
  return WithOtherParams(params, ParseText(text, file, params));
}

absl::StatusOr<Workload> ReadWorkloadFile(const std::string& name, const TraceOptions& options) {
  return ReadWorkloadFileWith({}, name, options);
}

absl::StatusOr<Workload> ReadWorkloadFileWith(const std::vector<Setting>& params,
                                              const std::string& name,
                                              const TraceOptions& options) {
  PS_ASSIGN_OR_RETURN(const std::string path, FindFile(name));
  PS_ASSIGN_OR_RETURN(TextStream stream, TextStream::Open(path));
  if (IsTrace(stream, path)) return WithOtherParams(params, ReadTrace(stream, path, options));
  const std::string head(stream.Peek(kSignatureBytes));
  absl::StatusOr<Workload> workload = ReadWrittenWorkload(stream, path, params, options);
  if (workload.ok() || Lowercase(path).ends_with(".toml")) return workload;
  // A faulty workload keeps its own error, whatever its strings may quote.
  if (head.empty() || !ParseToml(head, path).ok())
    PS_RETURN_IF_ERROR(RefuseForeignFormat(head, path));
  return workload;
}

bool HoldsNoWorkload(const std::string& path) {
  const std::string text = ReadTextFile(path).value_or("");
  const absl::StatusOr<Node> root = (LooksLikeJson(text) ? ParseLooseJson : ParseToml)(text, path);
  return root.ok() && (IsMachineFile(*root) || root->Find("format_version") != nullptr);
}

}  // namespace plugsched
