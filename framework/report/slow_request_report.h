// What `plugsched explain` prints about requests, as text, JSON and CSV.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/slow_request.h"

namespace plugsched {

std::string SlowRequestsText(const std::vector<SlowRequest>& requests, const RunResult& result,
                             size_t width);
std::string SlowRequestsJson(const std::vector<SlowRequest>& requests, const RunResult& result);

// Has one row for each leg.
std::string SlowRequestsCsv(const std::vector<SlowRequest>& requests);

}  // namespace plugsched
