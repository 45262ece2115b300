#include "framework/study/spread.h"

#include "tests/support/testing.h"

namespace plugsched {
namespace {

TEST_CASE("a spread is a mean and a sample standard deviation") {
  const Spread spread = Spread::Of({2, 4, 6}).value_or(Spread());
  CHECK(spread.mean == 4);
  CHECK(spread.deviation == 2);
  CHECK(spread.Overlaps({6, 0}));
  CHECK_FALSE(spread.Overlaps({6.1, 0}));
  CHECK_FALSE(Spread::Of({1, std::nullopt}).has_value());
}

}  // namespace
}  // namespace plugsched
