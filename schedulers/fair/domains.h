// The machine as a tree of scheduling domains: CPUs within cores within caches within nodes. The
// groups of a domain are its children. A level with a single group is left out, and all the CPUs of
// a domain share one Domain object.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/fair/load_sums.h"

namespace plugsched::fair {

struct Domain {
  enum class Level : uint8_t { kCpu, kCore, kCache, kPackage, kNuma };

  int size() const { return static_cast<int>(cpus.size()); }
  bool shares_cache() const { return level <= Level::kCache; }
  bool mixed() const { return least_capacity != greatest_capacity; }

  // Calls `visit` for each other group of the parent, starting after this one and wrapping round.
  template <class Visit>
  void ForEachSibling(Visit visit) const {
    for (const Domain* group = next_sibling; group != this; group = group->next_sibling) {
      visit(*group);
    }
  }

  // Marks the sums of this domain, and of those around it, as stale.
  void InvalidateSums() const {
    if (sums_stale_at_ns != 0) InvalidateSumsUpwards();
  }
  void InvalidateSumsUpwards() const;

  Level level = Level::kCpu;
  std::vector<sdk::Cpu> cpus;  // in rising order
  std::vector<const Domain*> groups;
  Domain* parent = nullptr;
  const Domain* next_sibling = nullptr;
  int cores = 1;
  int caches = 1;
  int least_capacity = 0;
  int greatest_capacity = 0;
  int margin_percent = 0;  // how much busier one group must be than another to count as busier
  int patience = 0;        // failed passes before cache-hot tasks are moved

  int crowded_cpus = 0;              // those with a task that another CPU could take
  bool pinned = false;               // affinity kept its groups from being evened out
  std::vector<sdk::Cpu> taken_cpus;  // by the real-time or the deadline class

  // These are a cache. Read them through SumsOf.
  mutable LoadSums sums;
  mutable int64_t sums_stale_at_ns = 0;

  // Kept only for a single CPU: the pass that is under way has given it up as a source.
  bool dropped = false;

  // Kept only for the root: some CPU has had two tasks since a pass here last found none that has.
  bool overload = false;

  // Kept only for the domain that spans a last-level cache.
  int busy_cpus = 0;
  int scan_budget = 0;  // how many CPUs a wake-up may examine
  bool may_have_idle_core = false;
};

class Domains {
 public:
  // Where one CPU is. Any of these may be the same domain.
  struct Place {
    Domain* cpu = nullptr;
    Domain* core = nullptr;
    Domain* cache = nullptr;
    Domain* node = nullptr;
  };

  explicit Domains(const sdk::Services& services);

  const Place& Of(sdk::Cpu cpu) const { return places_[cpu]; }
  Domain& root() const { return *root_; }
  bool has_smt() const { return has_smt_; }

  // Whether a CPU is in `domain`.
  bool Holds(const Domain& domain, sdk::Cpu cpu) const {
    const Domain* around = places_[cpu].cpu;
    while (around->level < domain.level) around = around->parent;
    return around == &domain;
  }
  // The group of `domain` that holds one of its CPUs.
  const Domain& GroupOf(sdk::Cpu cpu, const Domain& domain) const;
  const Domain& NarrowestWith(sdk::Cpu one, sdk::Cpu other) const;
  // The narrowest domain around a CPU that has both the largest and the smallest kind of CPU.
  const Domain& MixedAround(sdk::Cpu cpu) const;

 private:
  Domain* Unite(const std::vector<Domain*>& groups, Domain::Level level);

  std::deque<Domain> domains_;
  std::vector<Place> places_;
  Domain* root_ = nullptr;
  bool has_smt_ = false;
};

// Whether a small difference between NUMA nodes is let be, to keep a few related tasks together.
bool IsTolerated(const Domain& local_group, int local_tasks, int64_t difference);

}  // namespace plugsched::fair
