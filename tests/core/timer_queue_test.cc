// Timers fire in order, whether the ring or the heap holds them.
#include "framework/core/timer_queue.h"

#include <algorithm>
#include <set>
#include <utility>

#include "framework/model/random.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("timers fire by due time, and then in the order in which they were set") {
  TimerQueue timers;
  std::set<std::pair<Time, uint64_t>> expected;
  Random random(1);
  Time now{};
  for (uint64_t key = 0; key < 20'000; ++key) {
    if (expected.empty() || random.Between(0, 1) == 0) {
      // Most timers have one length, and the others are short or distant.
      const int64_t kind = random.Between(0, 9);
      const Time due = now + Duration(kind == 0 ? 500 : std::min<int64_t>(kind - 1, 4));
      timers.Add(due, TimerOwner::kHost, key);
      expected.emplace(due, key);
    } else {
      now = timers.NextDue();
      REQUIRE(std::pair(now, timers.Pop().key) == *expected.begin());
      expected.erase(expected.begin());
    }
  }
}

}  // namespace
}  // namespace plugsched
