// The machine as a tree of CPU groups: nodes, last-level caches and cores. A level that does not
// subdivide its parent is left out, so a machine with a flat topology is a single group.
#pragma once

#include <cstddef>
#include <deque>
#include <vector>

#include "plugsched/sdk.h"

namespace plugsched::ule {

inline constexpr int kNoSharedCache = 0;
inline constexpr int kCoreCacheLevel = 2;
inline constexpr int kLastCacheLevel = 3;

// CPUs and children are listed from the highest number down, the order of ULE's searches.
struct Group {
  const Group* parent = nullptr;
  std::vector<const Group*> children;
  std::vector<sdk::Cpu> cpus;
  int cache_level = kNoSharedCache;
  bool smt = false;
};

class Topology {
 public:
  explicit Topology(const sdk::Services& services);

  const Group& root() const { return groups_.front(); }
  const Group& LeafOf(sdk::Cpu cpu) const { return *leaves_[cpu]; }

 private:
  void Divide(Group& group, const sdk::Services& services, size_t level);

  std::deque<Group> groups_;
  std::vector<const Group*> leaves_;
};

}  // namespace plugsched::ule
