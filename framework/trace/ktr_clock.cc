#include "framework/trace/ktr_clock.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace plugsched {
namespace {

// The differences between the times of successive records on each CPU, among those that `wanted`
// accepts. Differences of 0 are left out.
template <class Wanted>
std::vector<int64_t> StepsOnEachCpu(const std::vector<KtrRecord>& records, const Wanted& wanted) {
  absl::flat_hash_map<Cpu, int64_t> last;
  std::vector<int64_t> steps;
  for (const KtrRecord& record : records) {
    if (!wanted(record)) continue;
    int64_t& previous = last.try_emplace(record.cpu, record.time).first->second;
    if (record.time != previous) steps.push_back(record.time - previous);
    previous = record.time;
  }
  return steps;
}

}  // namespace

int64_t MendStrayTimes(std::vector<KtrRecord>& records) {
  constexpr double kFar = 1e9;  // in cycles or nanoseconds
  absl::flat_hash_map<Cpu, std::array<KtrRecord*, 2>> latest;
  int64_t mended = 0;
  for (KtrRecord& after : records) {
    auto& [before, middle] = latest[after.cpu];
    const auto distance = [](const KtrRecord& one, const KtrRecord& other) {
      return std::abs(static_cast<double>(one.time) - static_cast<double>(other.time));
    };
    if (before != nullptr && std::min(distance(*middle, *before), distance(*middle, after)) >
                                 kFar + distance(*before, after)) {
      middle->time = before->time;
      ++mended;
    }
    before = std::exchange(middle, &after);
  }
  return mended;
}

bool SortKtrRecords(std::vector<KtrRecord>& records) {
  const std::vector<int64_t> steps = StepsOnEachCpu(records, [](const KtrRecord&) { return true; });
  const int64_t rises = std::ranges::count_if(steps, [](int64_t step) { return step > 0; });
  const int64_t falls = std::ssize(steps) - rises;
  // The reversal matters for records that have the same time.
  if (falls >= rises) std::ranges::reverse(records);
  std::ranges::stable_sort(records, {}, &KtrRecord::time);
  return 5 * std::min(rises, falls) <= std::ssize(steps);
}

// An idle CPU skips ticks, so only the gaps near the shortest common gap are one tick long.
std::optional<double> CyclesPerSecond(const std::vector<KtrRecord>& records, int stathz) {
  std::vector<int64_t> gaps = StepsOnEachCpu(
      records, [](const KtrRecord& record) { return record.kind == KtrRecord::Kind::kStatTick; });
  if (gaps.empty() || stathz <= 0) return std::nullopt;
  std::ranges::sort(gaps);
  const int64_t usual = gaps[gaps.size() / 4];
  std::erase_if(gaps, [&](int64_t gap) { return std::abs(gap - usual) > usual / 2; });
  return stathz *
         std::accumulate(gaps.begin(), gaps.end(), 0.0,
                         [](double sum, int64_t gap) { return sum + static_cast<double>(gap); }) /
         static_cast<double>(gaps.size());
}

}  // namespace plugsched
