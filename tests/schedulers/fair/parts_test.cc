// The arithmetic and the data structures that CFS and EEVDF share.
#include <algorithm>
#include <deque>

#include "framework/model/random.h"
#include "schedulers/fair/imbalance.h"
#include "schedulers/fair/placement.h"
#include "tests/support/testing.h"

namespace plugsched::fair {
namespace {

constexpr int64_t kPeriodNs = 1 << 20;
constexpr int kCacheMarginPercent = 117;

TEST_CASE("a millisecond in virtual time, with Linux's rounding") {
  CHECK(Weight::OfNice(-20).Virtual(1'000'000) == 11'536);
  CHECK(Weight::OfNice(-5).Virtual(1'000'000) == 328'099);
  CHECK(Weight::OfNice(0).Virtual(1'000'000) == 1'000'000);
  CHECK(Weight::OfNice(5).Virtual(1'000'000) == 3'056'716);
  CHECK(Weight::OfNice(19).Virtual(1'000'000) == 68'266'666);
  CHECK(Weight::OfNice(20).Virtual(1'000'000) == 68'266'666);
  CHECK(Weight(Weight::kOfIdlePolicy).Virtual(1'000'000) == 341'333'333);
}

TEST_CASE("virtual times keep their order when they wrap") {
  const VirtualTime last(INT64_MAX);
  CHECK((last < last + 1));
  CHECK((last + 5) - last == 5);
}

TEST_CASE("util reaches a half in 32 periods of running, and halves in 32 asleep") {
  Averages averages;
  averages.Advance(32 * kPeriodNs, {.running = true});
  CHECK(averages.util_sum() == 23'919'616);
  CHECK(averages.util() == 512);
  averages.Advance(64 * kPeriodNs, {});
  CHECK(averages.util_sum() == 11'959'807);
  CHECK(averages.util() == 255);
  averages.Advance(3000 * kPeriodNs, {});
  CHECK(averages.util_sum() == 0);
}

TEST_CASE("the idle search shrinks as a cache gets busy") {
  CHECK(ScanBudget(16, 0, kCacheMarginPercent) == 16);
  CHECK(ScanBudget(16, 256, kCacheMarginPercent) == 14);
  CHECK(ScanBudget(16, 512, kCacheMarginPercent) == 10);
  CHECK(ScanBudget(16, 768, kCacheMarginPercent) == 3);
  CHECK(ScanBudget(16, 876, kCacheMarginPercent) == 0);
}

TEST_CASE("a task of load 200 goes to its waker if that CPU is then less than 8% the heavier") {
  CHECK(IsLighterHere({1024 + 200}, {1334 - 200}, kCacheMarginPercent, false));
  CHECK_FALSE(IsLighterHere({1024 + 200}, {1333 - 200}, kCacheMarginPercent, false));
  CHECK_FALSE(IsLighterHere({108}, {100}, kCacheMarginPercent, false));
  CHECK(IsLighterHere({108}, {100}, kCacheMarginPercent, true));
}

TEST_CASE("nine hogs on eight CPUs are out of balance by an eighth of a hog") {
  Domain cache{.level = Domain::Level::kCache, .margin_percent = kCacheMarginPercent};
  const Domain cpu{.cpus = {0}, .parent = &cache};
  const auto with_hogs = [&](int hogs) {
    GroupLoad group{{.cpus = 1, .tasks = hogs, .capacity = 1024, .util = 1024}, &cpu};
    group.load = group.runnable = 1024 * hogs;
    group.Classify(false, false);
    return group;
  };
  const Survey survey{.local = with_hogs(1),
                      .source = with_hogs(2),
                      .total_load = 9 * 1024,
                      .total_capacity = 8 * 1024};
  CHECK(survey.local.rank == GroupClass::kFull);
  CHECK(survey.source.rank == GroupClass::kOverloaded);
  CHECK(ImbalanceOf(survey, {}).unit == Imbalance::Unit::kLoad);
  CHECK(ImbalanceOf(survey, {}).amount == 128);
}

struct Item : TimelineNode {
  VirtualTime key;
};

TEST_CASE("a long timeline that was filled in order finds an item near its end") {
  std::deque<Item> items(200);
  Timeline<Item, &Item::key, true> timeline;
  for (int position = 0; position < std::ssize(items); ++position) {
    items[position].key = VirtualTime(position);
    items[position].vruntime = VirtualTime(-position);
    timeline.Insert(items[position]);
  }
  CHECK(timeline.FirstUpTo(VirtualTime(-10)) == &items[10]);
  CHECK(timeline.FirstUpTo(VirtualTime(-190)) == &items[190]);
  CHECK(timeline.FirstUpTo(VirtualTime(-200)) == nullptr);
}

TEST_CASE("a timeline agrees with a sorted list through random changes, as it grows and shrinks") {
  constexpr int kStepsPerPhase = 2'000;
  using Order = Timeline<Item, &Item::key, true>;
  Random random(1);
  std::deque<Item> items(200);
  std::vector<Item*> sorted;
  Order timeline;
  for (int step = 0; step < 20'000; ++step) {
    Item& item = items[random.Between(0, std::ssize(items) - 1)];
    if (std::erase(sorted, &item) != 0) {
      timeline.Remove(item);
    } else if (step / kStepsPerPhase % 2 == 0) {
      item.key = VirtualTime(random.Between(0, 40));
      item.vruntime = VirtualTime(random.Between(0, 1000));
      timeline.Insert(item);
      const auto is_later = [&](const Item* other) { return item.key < other->key; };
      sorted.insert(std::ranges::find_if(sorted, is_later), &item);
    }

    std::vector<Item*> walked;
    for (Item* at = timeline.first(); at != nullptr; at = Order::After(*at)) walked.push_back(at);
    REQUIRE((walked == sorted));
    const VirtualTime limit(random.Between(0, 60));
    const auto wanted =
        std::ranges::find_if(sorted, [&](const Item* other) { return other->vruntime <= limit; });
    REQUIRE(timeline.FirstUpTo(limit) == (wanted != sorted.end() ? *wanted : nullptr));
  }
}

}  // namespace
}  // namespace plugsched::fair
