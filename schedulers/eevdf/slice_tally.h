// Counts the custom slices of a queue's members, so that the shortest is known without a scan.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace plugsched::eevdf {

class SliceTally {
 public:
  int members() const { return members_; }
  // There must be a member.
  int64_t shortest_ns() const { return counts_.front().slice_ns; }

  // `sign` is 1 for a member that joins, and -1 for one that leaves.
  [[gnu::noinline]] void Count(int64_t slice_ns, int sign) {
    auto entry = std::ranges::lower_bound(counts_, slice_ns, {}, &Entry::slice_ns);
    if (entry == counts_.end() || entry->slice_ns != slice_ns)
      entry = counts_.insert(entry, {.slice_ns = slice_ns});
    entry->members += sign;
    members_ += sign;
    if (entry->members == 0) counts_.erase(entry);
  }

 private:
  struct Entry {
    int64_t slice_ns = 0;
    int members = 0;
  };

  std::vector<Entry> counts_;  // shortest first
  int members_ = 0;
};

}  // namespace plugsched::eevdf
