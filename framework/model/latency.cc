#include "framework/model/latency.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <ranges>

namespace plugsched {
namespace {

// 32 buckets to each doubling put a bucket's middle within 1/64 of all its values.
constexpr int kPrecisionBits = 5;

int64_t BucketOf(Duration latency) {
  const auto width = static_cast<int>(std::bit_width(static_cast<uint64_t>(latency.count())));
  const int shift = std::max(0, width - kPrecisionBits - 1);
  return (int64_t{shift} << kPrecisionBits) + (latency.count() >> shift);
}

Duration MiddleOf(int64_t bucket) {
  const int64_t shift = std::max<int64_t>(0, (bucket >> kPrecisionBits) - 1);
  const int64_t start = (bucket - (shift << kPrecisionBits)) << shift;
  return Duration(start + (int64_t{1} << shift) / 2);
}

}  // namespace

void LatencyHistogram::AddPositive(Duration latency) {
  total_ns_ += latency.count();
  least_positive_ = std::min(least_positive_, latency);
  max_ = std::max(max_, latency);
  AddToBucket(BucketOf(latency), 1);
}

void LatencyHistogram::AddToBucket(int64_t index, int64_t samples) {
  auto bucket = std::partition_point(buckets_.begin(), buckets_.end(),
                                     [&](const Bucket& other) { return other.index < index; });
  if (bucket == buckets_.end() || bucket->index != index) {
    bucket = buckets_.insert(bucket, {index, 0});
  }
  bucket->samples += samples;
}

void LatencyHistogram::Merge(const LatencyHistogram& other) {
  total_ns_ += other.total_ns_;
  count_ += other.count_;
  least_positive_ = std::min(least_positive_, other.least_positive_);
  max_ = std::max(max_, other.max_);
  for (const Bucket& bucket : other.buckets_) AddToBucket(bucket.index, bucket.samples);
}

Duration LatencyHistogram::Percentile(double percent) const {
  // Whole numbers keep a rounding error from moving a percentile such as 99.9 by one sample.
  constexpr int64_t kParts = 1'000'000'000;
  const int64_t parts_above = std::llround((100 - percent) / 100 * kParts);
  auto may_exceed = static_cast<int64_t>(absl::int128(count_) * parts_above / kParts);
  for (const Bucket& bucket : std::views::reverse(buckets_)) {
    may_exceed -= bucket.samples;
    if (may_exceed < 0) return std::clamp(MiddleOf(bucket.index), least_positive_, max_);
  }
  return Duration(0);
}

LatencySummary LatencyHistogram::Summary() const {
  if (count_ == 0) return {};
  return {.count = count_,
          .mean = Duration(static_cast<int64_t>(total_ns_ / count_)),
          .p50 = Percentile(50),
          .p99 = Percentile(99),
          .max = max_};
}

LatencySummary LatencyHistogram::SummaryWith(const LatencyHistogram& unfinished) const {
  const LatencySummary finished = Summary();
  if (unfinished.count_ == 0) return finished;
  LatencyHistogram all = *this;
  all.Merge(unfinished);
  LatencySummary summary = all.Summary();
  summary.unfinished = unfinished.count_;
  // A rise of under 2% is within the accuracy of the percentiles.
  const auto is_raised = [&](Duration LatencySummary::* statistic) {
    return summary.*statistic - finished.*statistic > finished.*statistic / 50;
  };
  summary.at_least = {.mean = is_raised(&LatencySummary::mean),
                      .p50 = is_raised(&LatencySummary::p50),
                      .p99 = is_raised(&LatencySummary::p99),
                      .max = summary.max > finished.max};
  return summary;
}

}  // namespace plugsched
