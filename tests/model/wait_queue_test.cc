// The wait queue's index must never change where a waiter goes.
#include "framework/model/wait_queue.h"

#include <algorithm>
#include <array>
#include <vector>

#include "framework/model/random.h"
#include "tests/support/testing.h"

namespace plugsched {
namespace {

struct Sleeper : WaitQueueLink {
  int priority = 0;
};

TEST_CASE("a wait queue agrees with a plain search, while waiters come, go and change priority") {
  std::array<Sleeper, 12> sleepers;
  WaitQueue<Sleeper> queue;
  std::vector<Sleeper*> expected;
  Random random(1);
  for (int step = 0; step < 20'000; ++step) {
    Sleeper& sleeper = sleepers[random.Between(0, 11)];
    const int64_t choice = random.Between(0, 19);
    const auto priority = static_cast<int>(random.Between(0, 3));
    if (!WaitQueue<Sleeper>::IsQueued(sleeper)) {
      sleeper.priority = priority;
      queue.Add(sleeper, priority);
      const auto is_lower = [&](const Sleeper* other) { return other->priority < priority; };
      expected.insert(std::ranges::find_if(expected, is_lower), &sleeper);
    } else if (choice == 0) {
      sleeper.priority = priority;
      queue.SetPriority(sleeper, priority);
    } else if (choice < 5) {
      queue.Remove(sleeper);
      std::erase(expected, &sleeper);
    } else if (choice < 10) {
      REQUIRE(queue.MostUrgent() == *std::ranges::max_element(expected, {}, &Sleeper::priority));
    } else {
      REQUIRE(queue.PopFront() == expected.front());
      expected.erase(expected.begin());
    }
    REQUIRE(queue.size() == std::ssize(expected));
  }
}

TEST_CASE("a wait queue stays in order when its labels run out") {
  // Each newcomer goes to the front, and so halves the room that is left there.
  std::array<Sleeper, 100> sleepers;
  WaitQueue<Sleeper> queue;
  for (int priority = 0; priority < 100; ++priority) queue.Add(sleepers[priority], priority);
  for (Sleeper& sleeper : sleepers) queue.SetPriority(sleeper, 1);
  for (int priority = 99; priority >= 0; --priority) {
    REQUIRE(queue.MostUrgent() == &sleepers[priority]);
    queue.PopFront();
  }
}

}  // namespace
}  // namespace plugsched
