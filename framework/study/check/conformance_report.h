// Writes the result of `check` as text, JSON or CSV.
#pragma once

#include <cstddef>
#include <string>

#include "framework/study/check/conformance_result.h"

namespace plugsched {

std::string ConformanceText(const Conformance& conformance, size_t width);
std::string ConformanceJson(const Conformance& conformance);
std::string ConformanceCsv(const Conformance& conformance);

}  // namespace plugsched
