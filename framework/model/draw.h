// Draws the random durations of a task's steps.
#pragma once

#include <algorithm>

#include "framework/model/random.h"
#include "framework/model/workload.h"

namespace plugsched {

// The root of the random streams of one kind of task. The streams depend on the task's name, not on
// its position, so that adding a task to a file does not change the work of the other tasks.
inline Random StreamsOf(const TaskSpec& spec, uint64_t seed) {
  return Random(seed).Branch("tasks").Branch(spec.name);
}

Duration DrawFrom(const Distribution& distribution, const Workload& workload, Random& random);

inline Duration Draw(const Span& span, const Workload& workload, Random& random) {
  if (span.exponential)
    return std::min(Duration(random.Exponential(span.low.count())), kLongestRun);
  if (span.low == span.high) return span.low;
  if (span.distribution != kNoObject)
    return DrawFrom(workload.distributions[span.distribution], workload, random);
  return Duration(random.Between(span.low.count(), span.high.count()));
}

}  // namespace plugsched
