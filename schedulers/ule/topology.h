// The machine as a tree of CPU groups: nodes, last-level caches and cores. A level that does not
// subdivide its parent is left out, so a machine with a flat topology is a single group.
#pragma once

#include <cstddef>
#include <vector>

#include "plugsched/sdk.h"

namespace plugsched::ule {

inline constexpr int kNoSharedCache = 0;
inline constexpr int kCoreCacheLevel = 2;
inline constexpr int kLastCacheLevel = 3;

// CPUs and children are listed from the highest number down, the order of ULE's searches. A CPU's
// position is its index in a search of the whole machine, so each group is a range of positions.
struct Group {
  Group* parent = nullptr;
  std::vector<Group> children;
  std::vector<sdk::Cpu> cpus;
  int begin = 0;
  int end = 0;
  int cache_level = kNoSharedCache;
  bool smt = false;

  // Totals over the group's CPUs, in threads.
  int load = 0;
  int queued = 0;
};

class Topology {
 public:
  explicit Topology(const sdk::Services& services);
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;
  ~Topology() = default;

  const Group& root() const { return root_; }
  const Group& LeafOf(sdk::Cpu cpu) const { return *leaves_[cpu]; }
  int PositionOf(sdk::Cpu cpu) const { return positions_[cpu]; }

  // The child of the group that holds the CPU, or nullptr.
  const Group* ChildWith(const Group& group, sdk::Cpu cpu) const {
    const Group* child = leaves_[cpu];
    while (child != nullptr && child->parent != &group) child = child->parent;
    return child;
  }

  // Adds to the totals of every group that holds the CPU.
  void Count(sdk::Cpu cpu, int load, int queued) {
    Group* group = leaves_[cpu];
    do {
      group->load += load;
      group->queued += queued;
      group = group->parent;
    } while (group != nullptr);
  }

 private:
  void Divide(Group& group, const sdk::Services& services, size_t level);

  Group root_;
  std::vector<Group*> leaves_;
  std::vector<int> positions_;
};

}  // namespace plugsched::ule
