// What `plugsched explain` prints, as text, JSON and CSV.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/explanation.h"

namespace plugsched {

// Sums up all the waits of the explained task in a few sentences.
std::vector<std::string> ExplanationSummary(const Explanation& explanation);

std::string ExplanationText(const Explanation& explanation, const RunResult& result, size_t width);
std::string ExplanationJson(const Explanation& explanation, const RunResult& result);
std::string ExplanationCsv(const Explanation& explanation);

}  // namespace plugsched
