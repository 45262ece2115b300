// Writes a published case as a table of published and simulated values, with verdicts.
#pragma once

#include <cstddef>
#include <string>

#include "framework/report/json.h"
#include "framework/study/compare/comparison.h"

namespace plugsched {

std::string PublishedCaseText(const PublishedCase& published, size_t width);
std::string PublishedCaseMarkdown(const PublishedCase& published);
std::string PublishedCaseCsv(const PublishedCase& published);

// Writes the member "case".
void WritePublishedCase(JsonWriter& json, const PublishedCase& published);

}  // namespace plugsched
