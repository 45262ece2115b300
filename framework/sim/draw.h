// One length from a span.
#pragma once

#include <algorithm>

#include "framework/model/random.h"
#include "framework/model/workload.h"

namespace plugsched {

inline Duration Draw(const Span& span, Random& random) {
  if (span.exponential)
    return std::min(Duration(random.Exponential(span.low.count())), kLongestRun);
  if (span.low == span.high) return span.low;
  return Duration(random.Between(span.low.count(), span.high.count()));
}

}  // namespace plugsched
