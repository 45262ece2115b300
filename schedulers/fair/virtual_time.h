// A point on one CPU's virtual clock. The clock may wrap around, so only the difference between two
// points is meaningful, and points are compared by the sign of that difference.
#pragma once

#include <cstdint>

namespace plugsched::fair {

class VirtualTime {
 public:
  constexpr VirtualTime() = default;
  constexpr explicit VirtualTime(int64_t ns) : ns_(static_cast<uint64_t>(ns)) {}

  constexpr int64_t ns() const { return static_cast<int64_t>(ns_); }

  constexpr VirtualTime& operator+=(int64_t distance) {
    ns_ += static_cast<uint64_t>(distance);
    return *this;
  }
  friend constexpr VirtualTime operator+(VirtualTime time, int64_t distance) {
    return time += distance;
  }
  friend constexpr VirtualTime operator-(VirtualTime time, int64_t distance) {
    return time += -distance;
  }
  friend constexpr int64_t operator-(VirtualTime left, VirtualTime right) {
    return static_cast<int64_t>(left.ns_ - right.ns_);
  }

  constexpr bool operator==(const VirtualTime&) const = default;
  constexpr bool operator<(VirtualTime other) const { return *this - other < 0; }
  constexpr bool operator<=(VirtualTime other) const { return *this - other <= 0; }

 private:
  uint64_t ns_ = 0;
};

}  // namespace plugsched::fair
