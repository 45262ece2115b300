// The index with which a step chooses one object of an array, as in "write inbox[i + 1]".
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "framework/model/random.h"

namespace plugsched {

struct ObjectIndex {
  // One part of the expression. The operators work on the two values before them.
  struct Term {
    enum class Kind : uint8_t {
      kNumber,
      kOrdinal,  // i
      kPass,     // j
      kRandom,
      kAdd,
      kSubtract,
      kMultiply,
      kDivide,  // by a number above 0, as is the next
      kRemainder,
    };
    Kind kind = Kind::kNumber;
    int64_t number = 0;
  };

  // Returns the object's place in the workload's list. The index wraps around the array's ends.
  int Choose(int64_t ordinal, int64_t pass, Random& random) const;
  bool IsRandom() const { return std::ranges::count(terms, Term::Kind::kRandom, &Term::kind) > 0; }

  std::string array;       // the array's name
  std::string expression;  // as it is written between the brackets
  int first = 0;           // the array's objects are consecutive in the workload's list
  int count = 1;
  std::vector<Term> terms;  // in postfix order
};

}  // namespace plugsched
