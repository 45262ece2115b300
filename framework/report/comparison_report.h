// A comparison of schedulers, for a person and for programs.
#pragma once

#include <cstddef>
#include <string>

#include "framework/model/comparison.h"
#include "framework/report/table.h"

namespace plugsched {

std::string ComparisonText(const Comparison& comparison, size_t width = kUsualWidth);
std::string ComparisonMarkdown(const Comparison& comparison);
std::string ComparisonJson(const Comparison& comparison);

}  // namespace plugsched
