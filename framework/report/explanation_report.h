// Why a task waited, for a person and for programs.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/explanation.h"

namespace plugsched {

// All its waits together, in a few sentences.
std::vector<std::string> ExplanationSummary(const Explanation& explanation);

std::string ExplanationText(const Explanation& explanation, const RunResult& result, size_t width);
std::string ExplanationJson(const Explanation& explanation, const RunResult& result);
std::string ExplanationCsv(const Explanation& explanation);

}  // namespace plugsched
