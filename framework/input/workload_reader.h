// Reads a workload from a TOML file, an rt-app file or a kernel trace. The content decides which.
//
//   PS_ASSIGN_OR_RETURN(const Workload workload, ReadWorkloadFile("build.toml"));
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"
#include "framework/trace/trace_reader.h"

namespace plugsched {

// Parses TOML or rt-app text. `file` is the name that errors give, and paths in the text are
// relative to its folder.
absl::StatusOr<Workload> ParseWorkload(const std::string& text, const std::string& file);

// `name` is a path, or the name of a shipped workload. The file may be a kernel trace.
absl::StatusOr<Workload> ReadWorkloadFile(const std::string& name,
                                          const TraceOptions& options = {});

// These two are like the two above, but `params` override the values in the workload's [params].
// They may also set realtime_limit, deadline_hrtick, or a cgroup's setting, as in "/web.max".
absl::StatusOr<Workload> ParseWorkloadWith(const std::vector<Setting>& params,
                                           const std::string& text, const std::string& file);
absl::StatusOr<Workload> ReadWorkloadFileWith(const std::vector<Setting>& params,
                                              const std::string& name,
                                              const TraceOptions& options = {});

// Whether the file is clearly a machine or saved results, rather than a workload.
bool HoldsNoWorkload(const std::string& path);

}  // namespace plugsched
