// The machine as a tree of CPU groups: nodes, last-level caches and cores. A level that does not
// subdivide its parent is left out, so a machine with a flat topology is a single group.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "plugsched/sdk.h"

namespace plugsched::ule {

inline constexpr int kNoSharedCache = 0;
inline constexpr int kCoreCacheLevel = 2;
inline constexpr int kLastCacheLevel = 3;

// CPUs and children are listed from the highest number down, the order of ULE's searches. A CPU's
// position is its index in a search of the whole machine, so each group is a range of positions. A
// branch's `cpus` need not be in order of position, since a core's CPUs need not have adjacent
// numbers.
struct Group {
  Group* parent = nullptr;
  std::vector<Group> children;
  std::vector<sdk::Cpu> cpus;
  int64_t begin = 0;
  int64_t end = 0;
  int cache_level = kNoSharedCache;
  bool smt = false;
  bool has_only_leaves = true;  // as children

  // Totals over the group's CPUs, in threads. Loads keeps them up to date.
  int load = 0;
  int queued = 0;

  bool is_leaf() const { return children.empty(); }
};

class Topology {
 public:
  explicit Topology(const sdk::Services& services);
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;
  ~Topology() = default;

  const Group& root() const { return root_; }
  const Group& LeafOf(sdk::Cpu cpu) const { return *leaves_[cpu]; }
  Group& LeafOf(sdk::Cpu cpu) { return *leaves_[cpu]; }
  // The CPUs that share a last-level cache with `cpu`. It is nullptr if they are only one core, or
  // the whole machine.
  const Group* CacheOf(sdk::Cpu cpu) const { return caches_[cpu]; }
  sdk::Cpu CpuAt(int64_t position) const { return cpu_at_[position]; }

 private:
  void Divide(Group& group, const sdk::Services& services, size_t level);

  Group root_;
  std::vector<Group*> leaves_;
  std::vector<const Group*> caches_;
  std::vector<sdk::Cpu> cpu_at_;
};

}  // namespace plugsched::ule
