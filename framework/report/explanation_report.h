// What `plugsched explain` prints, as text, JSON and CSV.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/observe/explanation.h"
#include "framework/report/json.h"

namespace plugsched {

// Sums up all the waits of the explained task in a few sentences.
std::vector<std::string> ExplanationSummary(const Explanation& explanation);

// Says in one sentence how long the explained task waited under the run's scheduler.
std::string ExplanationHeadline(const Explanation& explanation, const RunResult& result);

// The first sentence says when the wait began and how long it was. The others say why.
std::vector<std::string> WaitSentences(const Wait& wait, const std::string& scheduler);

// Returns the reasons, the longest first. If there are several, each is followed by its time.
std::string ThrottleReasons(const Throttles& throttles);

// Writes the keys `throttled_ns` and `throttled_by_ns`.
void WriteThrottles(JsonWriter& json, const Throttles& throttles);

// Writes the members of a wait's JSON object.
void WriteWait(JsonWriter& json, const Wait& wait);

std::string ExplanationText(const Explanation& explanation, const RunResult& result, size_t width);
std::string ExplanationJson(const Explanation& explanation, const RunResult& result);
std::string ExplanationCsv(const Explanation& explanation);

}  // namespace plugsched
