// Wake latencies: an exact count, mean and maximum, and percentiles within 1.6%.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/numeric/int128.h"
#include "framework/model/time.h"

namespace plugsched {

// All but `count` are 0 if there are no samples.
struct LatencySummary {
  int64_t count = 0;
  Duration mean{};
  Duration p50{};
  Duration p99{};
  Duration max{};
};

// Keeps only the buckets in use, since there is one for each of up to a million tasks.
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
  std::vector<Bucket> buckets_;  // in order of index; samples of 0 are in none
};

}  // namespace plugsched
