#include "plugsched/sdk.h"

#include <atomic>
#include <limits>
#include <locale>

#include "absl/cleanup/cleanup.h"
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

TEST_CASE("Text prints strings, characters and truth values as words") {
  CHECK(sdk::Text("score ", 0.75, ' ', "x") == "score 0.75 x");
  CHECK(sdk::Text(std::string("a"), std::string_view("bc", 1), 'c', u8'd') == "abcd");
  CHECK(sdk::Text(true, ' ', false) == "true false");
  CHECK(sdk::Text(static_cast<const char*>(nullptr)) == "(null)");
  CHECK(sdk::Text().empty());
}

TEST_CASE("Text prints every integer and enum as its number") {
  enum Plain : char { kLetter = 65 };
  enum class Scoped : uint64_t { kAll = UINT64_MAX };
  __extension__ using Wide = __int128;
  CHECK(sdk::Text(0, ' ', -10, ' ', int8_t{-128}, ' ', uint8_t{65}) == "0 -10 -128 65");
  CHECK(sdk::Text(INT64_MIN) == "-9223372036854775808");
  CHECK(sdk::Text(UINT64_MAX) == "18446744073709551615");
  CHECK(sdk::Text(-(Wide{1} << 64)) == "-18446744073709551616");
  CHECK(sdk::Text(kLetter, ' ', Scoped::kAll) == "65 18446744073709551615");
}

TEST_CASE("Text prints a fraction with the fewest digits that identify it") {
  using Limits = std::numeric_limits<double>;
  CHECK(sdk::Text(0.1F, ' ', 0.1, ' ', 0.1L, ' ', -2.5, ' ', 0.0) == "0.1 0.1 0.1 -2.5 0");
  CHECK(sdk::Text(0.1 + 0.2) == "0.30000000000000004");
  CHECK(sdk::Text(3e6, ' ', 1e16, ' ', 1e-4, ' ', 1e-9) == "3000000 1e+16 0.0001 1e-09");
  CHECK(sdk::Text(Limits::lowest()) == "-1.7976931348623157e+308");
  CHECK(sdk::Text(Limits::infinity(), ' ', -Limits::infinity()) == "inf -inf");
  CHECK(sdk::Text(Limits::quiet_NaN(), ' ', -Limits::quiet_NaN()) == "nan nan");
}

TEST_CASE("Text prints a class as the number that it converts to") {
  CHECK(sdk::Text(std::atomic<int>(-7), ' ', std::atomic<double>(0.5)) == "-7 0.5");
}

TEST_CASE("Text ignores the locale") {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global({std::locale(), new DecimalComma});
  const absl::Cleanup restore = [&] { std::locale::global(before); };
  CHECK(sdk::Text(1234.5, ' ', 1234567) == "1234.5 1234567");
}

}  // namespace
}  // namespace plugsched
