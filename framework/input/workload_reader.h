// Reads a workload in any format, told apart by content.
//
//   PS_ASSIGN_OR_RETURN(const Workload workload, ReadWorkloadFile("build.toml"));
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "framework/model/workload.h"
#include "framework/trace/trace_reader.h"

namespace plugsched {

// `file` is the name for errors, and the place from which paths in the text are followed.
absl::StatusOr<Workload> ParseWorkload(const std::string& text, const std::string& file);

// `name` is a path, or that of a shipped workload. The file may be a kernel trace.
absl::StatusOr<Workload> ReadWorkloadFile(const std::string& name,
                                          const TraceOptions& options = {});

// Whether the file is plainly something else of ours: a machine, or saved results.
bool HoldsNoWorkload(const std::string& path);

}  // namespace plugsched
