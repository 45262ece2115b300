#include "framework/model/object_index.h"

#include "absl/container/inlined_vector.h"

namespace plugsched {
namespace {

using Kind = ObjectIndex::Term::Kind;

int64_t Remainder(int64_t value, int64_t divisor) {
  return value % divisor + (value % divisor < 0 ? divisor : 0);
}

// Unsigned arithmetic keeps an overflow defined.
int64_t Apply(Kind operation, int64_t left, int64_t right) {
  const auto one = static_cast<uint64_t>(left);
  const auto other = static_cast<uint64_t>(right);
  switch (operation) {
    case Kind::kAdd: return static_cast<int64_t>(one + other);
    case Kind::kSubtract: return static_cast<int64_t>(one - other);
    case Kind::kMultiply: return static_cast<int64_t>(one * other);
    case Kind::kDivide: return left / right - (left % right < 0 ? 1 : 0);
    default: return Remainder(left, right);
  }
}

}  // namespace

int ObjectIndex::Choose(int64_t ordinal, int64_t pass, Random& random) const {
  constexpr int64_t kLargestRandom = int64_t{1} << 40;
  absl::InlinedVector<int64_t, 8> stack;
  for (const Term& term : terms) {
    switch (term.kind) {
      case Kind::kNumber: stack.push_back(term.number); break;
      case Kind::kOrdinal: stack.push_back(ordinal); break;
      case Kind::kPass: stack.push_back(pass); break;
      case Kind::kRandom: stack.push_back(random.Between(0, kLargestRandom)); break;
      default: {
        const int64_t right = stack.back();
        stack.pop_back();
        stack.back() = Apply(term.kind, stack.back(), right);
      }
    }
  }
  return first + static_cast<int>(Remainder(stack.back(), count));
}

}  // namespace plugsched
