// A task's random lengths.
#pragma once

#include <algorithm>

#include "framework/model/random.h"
#include "framework/model/workload.h"

namespace plugsched {

// Streams go by name, so that adding a task to a file leaves the others' work as it was.
inline Random StreamsOf(const TaskSpec& spec, uint64_t seed) {
  return Random(seed).Branch("tasks").Branch(spec.name);
}

inline Duration Draw(const Span& span, Random& random) {
  if (span.exponential)
    return std::min(Duration(random.Exponential(span.low.count())), kLongestRun);
  if (span.low == span.high) return span.low;
  return Duration(random.Between(span.low.count(), span.high.count()));
}

}  // namespace plugsched
