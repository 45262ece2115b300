// The shortcuts of ULE's searches, each against the plain computation that it replaces.
#include <cstdint>
#include <vector>

#include "schedulers/ule/candidates.h"
#include "schedulers/ule/dice.h"
#include "tests/support/testing.h"

namespace plugsched::ule {
namespace {

TEST_CASE("a jump of the dice is the same as that many rolls") {
  constexpr int kRolls = 4096;
  const std::vector<Dice::Jump> jumps = Dice::JumpsUpTo(kRolls);
  const Dice start(12345);
  Dice rolled = start;
  for (int rolls = 1; rolls < kRolls; ++rolls) {
    REQUIRE(start.Peek(jumps[rolls]) == rolled.Roll());
    Dice jumped = start;
    jumped.Skip(jumps[rolls]);
    REQUIRE(jumped.Roll() == Dice(rolled).Roll());
  }
}

TEST_CASE("every way of marking candidates gives the same counts") {
  constexpr int kCpus = 301;
  std::vector<uint16_t> priorities(kCpus + Candidates::kOverrun, 255);
  Dice dice(1);
  for (int cpu = 0; cpu < kCpus; ++cpu) priorities[cpu] = static_cast<uint16_t>(dice.Roll() % 256);

  Group group;
  SUBCASE("the whole machine") { group = {.begin = 0, .end = kCpus}; }
  SUBCASE("a group in the middle") { group = {.begin = 7, .end = 26}; }
  SUBCASE("the last CPU") { group = {.begin = kCpus - 1, .end = kCpus}; }

  Candidates plain(kCpus);
  Candidates fast(kCpus);
  const auto agree = [&] {
    for (int64_t position = group.begin; position <= group.end; ++position) {
      if (fast.CountBefore(position) != plain.CountBefore(position)) return false;
    }
    return true;
  };
  for (int bound = 0; bound <= 255; ++bound) {
    plain.Mark(group, [&](int64_t position) { return priorities[position] > bound; });
    fast.MarkAbove(group, priorities.data(), bound);
    REQUIRE(agree());
  }
  CHECK_FALSE(fast.AnyIn(group));

  plain.Mark(group, [](int64_t /*position*/) { return true; });
  fast.MarkAll(group);
  CHECK(agree());
}

}  // namespace
}  // namespace plugsched::ule
