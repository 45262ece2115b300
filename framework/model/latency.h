// Statistics of wake latencies and response times. The count, mean and maximum are exact, and the
// percentiles are accurate to 1.6%.
#pragma once

#include <cstdint>
#include <utility>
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
  int64_t count() const { return count_; }

  void Add(Duration latency) {
    ++count_;
    if (latency.count() > 0) AddPositive(latency);
  }
  void Merge(const LatencyHistogram& other);

  // The least value that `percent` of the samples do not exceed.
  Duration Percentile(double percent) const;
  LatencySummary Summary() const;

  // Summarises these latencies together with those of some unfinished waits.
  LatencySummary SummaryWith(const LatencyHistogram& unfinished) const;

  // Passes all the state to `visit`, which may change it. This is how a histogram is serialised.
  template <class Visitor>
  void VisitFields(Visitor& visit) {
    int64_t high = absl::Int128High64(total_ns_);
    uint64_t low = absl::Int128Low64(total_ns_);
    std::vector<std::pair<int64_t, int64_t>> buckets;
    buckets.reserve(buckets_.size());
    for (const Bucket& bucket : buckets_) buckets.emplace_back(bucket.index, bucket.samples);
    visit(high, low, count_, least_positive_, max_, buckets);
    total_ns_ = absl::MakeInt128(high, low);
    buckets_.clear();
    for (const auto& [index, samples] : buckets) buckets_.push_back({index, samples});
  }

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

// The response times of a kind of request, or of a task.
struct ResponseTimes {
  void Merge(const ResponseTimes& other) {
    finished.Merge(other.finished);
    unfinished.Merge(other.unfinished);
  }
  LatencyHistogram All() const {
    LatencyHistogram all = finished;
    all.Merge(unfinished);
    return all;
  }

  LatencyHistogram finished;
  LatencyHistogram unfinished;  // each at its age when the run ended
};

}  // namespace plugsched
