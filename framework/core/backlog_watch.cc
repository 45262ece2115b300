#include "framework/core/backlog_watch.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "absl/strings/str_format.h"

namespace plugsched {
namespace {

constexpr size_t kMaxSamples = 64;
constexpr size_t kMinSamples = 8;
constexpr double kMinGain = 10;

// The steps between the samples of a stable queue, or of a random walk, have a mean of 0. This is a
// t-test of that mean. A queue that has levelled off, or has begun to drain, does not count.
bool KeepsGrowing(std::span<const double> lengths, double standard_errors) {
  const double gain = lengths.back() - lengths.front();
  if (gain < kMinGain || lengths.back() - lengths[lengths.size() / 2] < gain / 4 ||
      lengths.back() - lengths[lengths.size() * 3 / 4] < gain / 16 ||
      lengths.back() < 0.9 * std::ranges::max(lengths))
    return false;
  const auto steps = static_cast<double>(lengths.size() - 1);
  double squares = 0;
  for (size_t i = 1; i < lengths.size(); ++i)
    squares += std::pow(lengths[i] - lengths[i - 1] - gain / steps, 2);
  return gain / steps >= standard_errors * std::sqrt(squares / (steps - 1) / steps);
}

// A stable queue is often empty, so a queue that never is needs less proof of its growth.
double StandardErrorsNeeded(std::span<const double> lengths, bool is_whole_run) {
  if (!is_whole_run) return 6;
  const bool stays_long =
      std::ranges::min(lengths.subspan(lengths.size() / 4)) > 0 &&
      std::ranges::min(lengths.subspan(lengths.size() / 2)) > lengths.back() / 5;
  return stays_long ? 2.5 : 4;
}

}  // namespace

std::string BacklogWatch::Growth::Text() const {
  return absl::StrFormat("grew from %d to %d, by about %.*f a second", from, to,
                         per_second < 10 ? 2 : 0, per_second);
}

void BacklogWatch::Add(Time now, std::vector<int64_t> lengths) {
  samples_.push_back({now, std::move(lengths)});
  if (samples_.size() < kMaxSamples) return;
  for (size_t i = 0; i < kMaxSamples / 2; ++i) samples_[i] = std::move(samples_[2 * i + 1]);
  samples_.resize(kMaxSamples / 2);
  stride_ *= 2;
}

// An overload may begin late, so the last half and the last quarter of the run are tried too. There
// the queue must far outgrow its earlier peaks, or a queue that is drained in batches would count.
std::optional<BacklogWatch::Growth> BacklogWatch::GrowthOf(size_t queue, Time end,
                                                           int64_t length) const {
  constexpr double kOverEarlierPeak = 1.5;
  std::vector<double> lengths;
  lengths.reserve(samples_.size() + 1);
  for (const Sample& sample : samples_)
    lengths.push_back(static_cast<double>(sample.lengths[queue]));
  lengths.push_back(static_cast<double>(length));
  for (const size_t part : {1, 2, 4}) {
    if (lengths.size() / part < kMinSamples) break;
    const size_t first = lengths.size() - lengths.size() / part;
    const double earlier_peak = std::ranges::max(std::span(lengths).first(first + 1));
    const Sample& start = samples_[first];
    if (end <= start.time || lengths.back() < kOverEarlierPeak * earlier_peak ||
        !KeepsGrowing(std::span(lengths).subspan(first), StandardErrorsNeeded(lengths, part == 1)))
      continue;
    const double seconds = std::chrono::duration<double>(end - start.time).count();
    return Growth{start.time, start.lengths[queue], length,
                  (lengths.back() - lengths[first]) / seconds};
  }
  return std::nullopt;
}

}  // namespace plugsched
