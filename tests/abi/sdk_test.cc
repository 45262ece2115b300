#include "plugsched/sdk.h"

#include "tests/support/testing.h"

namespace plugsched {
namespace {

struct Item : sdk::Link<> {
  int value = 0;
};

std::vector<int> ValuesIn(const sdk::Queue<Item>& queue) {
  std::vector<int> values;
  for (const Item& item : queue) values.push_back(item.value);
  return values;
}

std::vector<Item> Items(int count) {
  std::vector<Item> items(count);
  for (int i = 0; i < count; ++i) items[i].value = i;
  return items;
}

TEST_CASE("a queue keeps its order through insertion, removal and appending") {
  std::vector<Item> items = Items(5);
  sdk::Queue<Item> queue;
  sdk::Queue<Item> other;
  queue.PushBack(items[0]);
  queue.PushFront(items[1]);
  queue.InsertBefore(items[0], items[2]);
  other.PushBack(items[3]);
  other.PushBack(items[4]);
  queue.Append(other);
  CHECK(ValuesIn(queue) == std::vector{1, 2, 0, 3, 4});
  CHECK(other.empty());

  for (Item& item : queue) {
    if (item.value % 2 == 0) queue.Remove(item);
  }
  CHECK(ValuesIn(queue) == std::vector{1, 3});
  CHECK(queue.size() == 2);
  CHECK_THROWS(queue.PushBack(items[1]));
  CHECK_THROWS(queue.Remove(items[0]));
}

TEST_CASE("priority queues give the head of the best level") {
  std::vector<Item> items = Items(3);
  sdk::PriorityQueues<Item, 140> queues;
  queues.PushBack(139, items[0]);
  queues.PushBack(70, items[1]);
  queues.PushBack(70, items[2]);
  CHECK(queues.First()->value == 1);
  CHECK(queues.FirstLevel(71) == 139);
  queues.MoveLevel(70, 139);
  CHECK(ValuesIn(queues[139]) == std::vector{0, 1, 2});
  CHECK(queues.FirstLevel() == 139);
  for (Item& item : items) queues.Remove(139, item);
  CHECK(queues.FirstLevel() == sdk::kNoLevel);
}

TEST_CASE("CPU sets span words") {
  sdk::CpuSet set(130);
  for (const Cpu cpu : {0, 63, 64, 129}) set.Add(cpu);
  std::vector<Cpu> members;
  for (const Cpu cpu : set) members.push_back(cpu);
  CHECK(members == std::vector{0, 63, 64, 129});
  CHECK(set.Count() == 4);
  CHECK_FALSE(set.Contains(130));
  CHECK(set.span().FirstShared(sdk::CpuSet::All(130).span(), 65) == 129);
}

TEST_CASE("tick k falls at k * 10^9 / rate, rounded down, however long the run") {
  CHECK(sdk::TimeOfTick(1, 127) == 7'874'015);
  CHECK(sdk::TicksUntil(7'874'014, 127) == 0);
  CHECK(sdk::TicksUntil(7'874'015, 127) == 1);
  CHECK(sdk::TicksUntil(kLongestRun.count(), 100'000) == 500LL * 3600 * 100'000);
  CHECK(sdk::MillisecondsToTicks(5, 100) == 1);
  CHECK(sdk::MillisecondsToTicks(100, 250) == 25);
}

}  // namespace
}  // namespace plugsched
