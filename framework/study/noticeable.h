// How large a change in a metric must be for a user to notice it.
#pragma once

#include <optional>

#include "framework/model/metric.h"

namespace plugsched {

// What a user would notice in a metric. `slack` is added to both values, so that a large ratio
// between tiny values counts for little. `step` is the smallest ratio between them that a user
// would notice.
struct Noticeable {
  double slack;
  double step;
};

// Gives nothing for a metric that users do not feel directly.
inline std::optional<Noticeable> NoticeableIn(Metric metric) {
  switch (metric) {
    case Metric::kReal:
    case Metric::kFinish: return Noticeable{1e6, 1.25};
    case Metric::kLoops: return Noticeable{1, 1.25};
    case Metric::kLatencyP99:
    case Metric::kStartLatencyP99: return Noticeable{1e6, 2};
    case Metric::kResponseMean:
    case Metric::kResponseP99: return Noticeable{1e3, 2};
    case Metric::kLongestWait: return Noticeable{200e6, 2};
    case Metric::kMissed: return Noticeable{3, 2};
    default: return std::nullopt;
  }
}

}  // namespace plugsched
