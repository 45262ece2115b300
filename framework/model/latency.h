// Statistics of wake latencies. The count, mean and maximum are exact, and the percentiles are
// accurate to 1.6%.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/numeric/int128.h"
#include "framework/model/time.h"

namespace plugsched {

// The statistics that reports show. Every member is 0 if there are no samples.
struct LatencySummary {
  int64_t count = 0;
  Duration mean{};
  Duration p50{};
  Duration p99{};
  Duration max{};

  // A wait that was still going on when its task or the run ended counts at its length so far.
  int64_t unfinished = 0;  // how many of `count` are such waits

  // These say which statistics the unfinished waits have raised. Those are only lower bounds.
  struct AtLeast {
    bool mean = false;
    bool p50 = false;
    bool p99 = false;
    bool max = false;
  } at_least;
};

// Collects latencies in logarithmic buckets. Only the buckets in use are stored, because each of up
// to a million tasks has a histogram of its own.
class LatencyHistogram {
 public:
  void Add(Duration latency) {
    ++count_;
    if (latency.count() > 0) AddPositive(latency);
  }
  void Merge(const LatencyHistogram& other);

  // The least value that `percent` of the samples do not exceed.
  Duration Percentile(int percent) const;
  LatencySummary Summary() const;

  // Summarises these latencies together with those of some unfinished waits.
  LatencySummary SummaryWith(const LatencyHistogram& unfinished) const;

 private:
  struct Bucket {
    int64_t index;
    int64_t samples;
  };

  void AddPositive(Duration latency);
  void AddToBucket(int64_t index, int64_t samples);

  absl::int128 total_ns_ = 0;
  int64_t count_ = 0;
  Duration least_positive_ = kNever;
  Duration max_{};
  std::vector<Bucket> buckets_;  // sorted by index; a latency of 0 goes in no bucket
};

}  // namespace plugsched
