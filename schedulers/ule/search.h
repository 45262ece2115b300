// Searches the topology for the least loaded or the most loaded CPU. At each level, a search
// descends into the group with the lowest or highest total load among the groups that have an
// eligible CPU. Ties are broken at random. Nice and CPU use do not affect the load.
//
// The original visits every CPU, adds up the loads as it goes, and rolls the dice once for each
// eligible CPU. These searches read the totals that the groups keep, and leave out the groups that
// cannot affect the result. Each CPU that they visit still gets the roll that it would have had.
#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <span>

#include "schedulers/ule/candidates.h"
#include "schedulers/ule/cpus.h"
#include "schedulers/ule/dice.h"
#include "schedulers/ule/topology.h"

namespace plugsched::ule {

inline constexpr int kAnyPriority = -1;
inline constexpr int kWorstRank = std::numeric_limits<int>::max();

// The choice within a group. Lower is better, so the search for the most loaded CPU negates loads.
// Of two equals, the earlier position wins.
struct Found {
  int noisy_load = kWorstRank;
  int position = -1;

  auto operator<=>(const Found&) const = default;
  bool empty() const { return position < 0; }
  Cpu cpu(const Cpus& cpus) const { return empty() ? kNoCpu : cpus.topology().CpuAt(position); }
};

class LeastLoadedSearch {
 public:
  // `here` is the CPU that searches, and so rolls the dice. `leaving` says that the thread to be
  // placed is still in the load of the preferred CPU, for which 13.0 makes no allowance.
  LeastLoadedSearch(Cpus& cpus, Cpu here, Cpu preferred, bool leaving)
      : cpus_(cpus),
        here_(here),
        preferred_(preferred),
        leaving_(leaving && !cpus.tunables().is_13()) {}

  // Chooses among the CPUs that pass the test. Returns kNoCpu if there is none.
  template <class Test>
  Cpu Among(const Group& group, Test eligible) const {
    cpus_.candidates().Mark(
        group, [&](int64_t position) { return eligible(cpus_.topology().CpuAt(position)); });
    return AmongCandidates(group);
  }

  // Chooses among the thread's allowed CPUs on which everything is worse than `priority`.
  Cpu BeatenBy(int priority, const Thread& thread, const Group& group) const {
    if (thread.restricted() || leaving_) [[unlikely]]
      return AmongAllowed(priority, thread, group);
    if (!group.is_leaf()) return AmongAll(priority, group);
    // A search of one leaf has no group to skip, so it need not count its candidates first.
    cpus_.loads().Refresh(group);
    const uint16_t* const best = cpus_.loads().best_by_position();
    const auto eligible = [&](int64_t position) { return best[position] > priority; };
    return InLeaf(group, cpus_.dice(here_), eligible).cpu(cpus_);
  }

 private:
  Cpu AmongAllowed(int priority, const Thread& thread, const Group& group) const;
  Cpu AmongAll(int priority, const Group& group) const;
  Cpu AmongCandidates(const Group& group) const;
  Found WithPreference(const Group& group) const;
  Found WithoutPreference(const Group& group, int least_load, Found best) const;
  Found AcrossLeaves(std::span<const Group> leaves, int least_load, Found best) const;
  bool IsUnbeatable(Found found) const;
  Found AmongCandidatesInLeaf(const Group& leaf) const;
  int LeastLoadOfChildren(const Group& group) const;

  // Rolls `dice` once for each position that passes the test.
  template <class Test>
  Found InLeaf(const Group& leaf, Dice& dice, Test eligible) const {
    const SearchWeights& weights = cpus_.tunables().weights;
    const int* const loads = cpus_.loads().scaled_load_by_position();
    const int64_t preferred = cpus_.loads().PositionOf(preferred_);
    const int noise_mask = weights.least_noise - 1;
    Dice rolled = dice;
    Found best;
    int best_rank = kWorstRank;
    for (int64_t position = leaf.begin; position < leaf.end; ++position) {
      if (!eligible(position)) continue;
      int noisy_load = loads[position] - (rolled.Roll() & noise_mask);
      int rank = noisy_load;
      if (position == preferred) [[unlikely]] {
        if (leaving_) noisy_load -= kThreadWeight;
        const bool shares_cpu = leaving_ && loads[position] > kThreadWeight;
        rank = noisy_load - (shares_cpu ? 0 : weights.preferred_bonus);
        if (cpus_.tunables().is_13()) noisy_load = rank;
      }
      if (rank >= best_rank) continue;
      best_rank = rank;
      best = {noisy_load, static_cast<int>(position)};
    }
    dice = rolled;
    return best;
  }

  Cpus& cpus_;
  Cpu here_;
  Cpu preferred_;
  bool leaving_;
};

// Which CPUs a search for the most loaded CPU considers.
struct Donors {
  int64_t least_load;
  bool must_have_queued = true;
};

class MostLoadedSearch {
 public:
  // `here` is the CPU that searches, and so rolls the dice.
  MostLoadedSearch(Cpus& cpus, Cpu here, Donors donors)
      : cpus_(cpus), dice_(cpus.dice(here)), donors_(donors) {}

  // Chooses among the donors that pass the test. Returns kNoCpu if there is none.
  template <class Test>
  Cpu Among(const Group& group, Test eligible) {
    if (!MayHaveDonor(group)) return kNoCpu;
    cpus_.loads().Refresh(group);
    return In(group, eligible).cpu(cpus_);
  }

 private:
  // A group without a donor rolls no dice, and so can be passed over.
  bool MayHaveDonor(const Group& group) const {
    return group.queued > 0 || !donors_.must_have_queued;
  }

  template <class Test>
  [[gnu::noinline]] Found In(const Group& group, const Test& eligible) {
    if (group.is_leaf()) return InLeaf(group, eligible);
    Found best;
    int most_load = 0;
    for (const Group& child : group.children) {
      if (!MayHaveDonor(child)) continue;
      const Found found = In(child, eligible);
      if (found.empty() || child.load < most_load) continue;
      if (child.load == most_load && found.noisy_load >= best.noisy_load) continue;
      most_load = child.load;
      best = found;
    }
    return best;
  }

  template <class Test>
  Found InLeaf(const Group& leaf, const Test& eligible) {
    const int noise = cpus_.tunables().weights.most_noise;
    Found best;
    for (const Cpu cpu : leaf.cpus) {
      const int load = cpus_.Load(cpu);
      if (load < donors_.least_load) continue;
      if ((donors_.must_have_queued && cpus_.queue(cpu).size() == 0) || !eligible(cpu)) continue;
      const int noisy_load = (dice_.Roll() & (noise - 1)) - load * kThreadWeight;
      if (noisy_load < best.noisy_load) best = {noisy_load, cpus_.loads().PositionOf(cpu)};
    }
    return best;
  }

  Cpus& cpus_;
  Dice& dice_;
  Donors donors_;
};

}  // namespace plugsched::ule
