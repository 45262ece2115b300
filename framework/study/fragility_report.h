// Puts the outcome of a test for fragility into words and JSON.
#pragma once

#include <string>

#include "framework/report/json.h"
#include "framework/study/fragility.h"

namespace plugsched {

inline constexpr const char* kFragileFinding = "fragile";

// For example, "2.20s to 7.70s".
std::string FragileRange(const FragileFigure& figure);

// Says what the variations changed, in words that begin with "with".
std::string VariationsText(const Fragility& fragility);

// Adds a finding to the run if it is fragile, or a warning if the test failed.
void NoteFragility(const Fragility& fragility, RunResult& result);

// Writes the members of an object.
void WriteFragility(JsonWriter& json, const Fragility& fragility);

}  // namespace plugsched
