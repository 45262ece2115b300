// Takes the slowest requests of a run apart.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "framework/model/event.h"
#include "framework/model/machine.h"
#include "framework/model/result.h"
#include "framework/observe/slow_request.h"

namespace plugsched {

struct RequestQuestion {
  std::vector<std::string> names;  // kinds of request, or shell patterns; empty means all
  size_t count = 3;
  std::optional<double> percentile;  // leaves out the requests that are slower than this percentile
};

// `repeat` must repeat the run that gave `result`, under the observers. It is called three times:
// to find the requests, their paths, and what happened on those paths. So the memory that is needed
// does not grow with the run. The slowest request comes first.
absl::StatusOr<std::vector<SlowRequest>> ExplainRequests(
    const Topology& topology, const RunResult& result, const RequestQuestion& question,
    const std::function<absl::Status(const std::vector<Observer*>&)>& repeat);

}  // namespace plugsched
