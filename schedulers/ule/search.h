// Searches the topology for the least loaded or the most loaded CPU. At each level, a search
// descends into the group with the lowest or highest total load among the groups that have an
// eligible CPU. Ties are broken at random. Nice and CPU use do not affect the load.
//
// The original visits every CPU, adds up the loads as it goes, and rolls the dice once for each
// eligible CPU. These searches read the totals that the groups keep, and leave out the groups that
// cannot affect the result. Each CPU that they visit still gets the roll that it would have had.
#pragma once

#include <cstdint>
#include <limits>

#include "schedulers/ule/candidates.h"
#include "schedulers/ule/cpus.h"
#include "schedulers/ule/dice.h"
#include "schedulers/ule/topology.h"

namespace plugsched::ule {

// Loads are scaled, to leave room for noise and bonuses of less than one thread.
inline constexpr int kThreadWeight = 256;

// Noise is less than the given power of two.
struct SearchWeights {
  int preferred_bonus;
  int least_noise;
  int most_noise;
};

inline constexpr SearchWeights kWeights13{
    .preferred_bonus = 64, .least_noise = 32, .most_noise = 32};
inline constexpr SearchWeights kWeights14{
    .preferred_bonus = 128, .least_noise = 128, .most_noise = 256};

inline constexpr int kAnyPriority = -1;
inline constexpr int kWorstRank = std::numeric_limits<int>::max();

// The choice within a group. Lower is better, so the search for the most loaded CPU negates loads.
struct Found {
  Cpu cpu = kNoCpu;
  int noisy_load = kWorstRank;
};

class LeastLoadedSearch {
 public:
  // `here` is the CPU that searches, and so rolls the dice. `leaving` says that the thread to be
  // placed is still in the load of the preferred CPU, for which 13.0 makes no allowance.
  LeastLoadedSearch(Cpus& cpus, Cpu here, Cpu preferred, bool leaving)
      : cpus_(cpus),
        candidates_(cpus.candidates()),
        dice_(cpus.dice(here)),
        is_13_(cpus.tunables().is_13()),
        weights_(is_13_ ? kWeights13 : kWeights14),
        preferred_(preferred),
        leaving_(leaving && !is_13_) {}

  // Chooses among the CPUs that pass the test. Returns kNoCpu if there is none.
  template <class Test>
  Cpu Among(const Group& group, Test eligible) {
    candidates_.Mark(group, eligible);
    return Choose(group);
  }

  // Chooses among the thread's allowed CPUs on which everything is worse than `priority`.
  Cpu BeatenBy(int priority, const Thread& thread, const Group& group) {
    if (thread.restricted() || leaving_) {
      return Among(group, [&](Cpu cpu) {
        return thread.MayRunOn(cpu) &&
               (cpus_.Best(cpu) > priority || (leaving_ && cpu == preferred_));
      });
    }
    candidates_.MarkAbove(group, cpus_.best_by_position(), priority);
    return Choose(group);
  }

 private:
  Cpu Choose(const Group& group) {
    if (!candidates_.AnyIn(group)) return kNoCpu;
    cpus_.UpdateTotals(group);
    const Cpu cpu = group.children.empty() ? InLeaf(group).cpu : InBranches(group).cpu;
    dice_.Skip(cpus_.JumpOver(candidates_.CountBefore(group.end)));
    return cpu;
  }

  // Noise decides only between the children that share the lowest total, so no other is entered.
  [[gnu::noinline, gnu::flatten]] Found InBranches(const Group& group) const {
    const Group* favoured = cpus_.topology().ChildWith(group, preferred_);
    if (favoured != nullptr && !candidates_.AnyIn(*favoured)) favoured = nullptr;
    int least_load = kWorstRank;
    for (const Group& child : group.children) {
      if (child.load < least_load && candidates_.AnyIn(child)) least_load = child.load;
    }
    const int favoured_rank = favoured != nullptr ? RankOfFavoured(*favoured) : kWorstRank;
    if (favoured_rank < least_load * kThreadWeight) return In(*favoured);
    const Group* also_tied = favoured_rank == least_load * kThreadWeight ? favoured : nullptr;
    Found best;
    for (const Group& child : group.children) {
      if ((child.load != least_load && &child != also_tied) || !candidates_.AnyIn(child)) continue;
      const Found found = In(child);
      if (found.noisy_load < best.noisy_load) best = found;
    }
    return best;
  }

  Found In(const Group& group) const {
    return group.children.empty() ? InLeaf(group) : InBranches(group);
  }

  // The total of a group that holds the preferred CPU. Any other group's is just its scaled load.
  int RankOfFavoured(const Group& group) const {
    const int load = group.load - (leaving_ ? 1 : 0);
    // The home bonus must not keep a thread on a core that it shares.
    const bool shares_core = leaving_ && group.smt && load > 0;
    return load * kThreadWeight - (shares_core ? 0 : weights_.preferred_bonus);
  }

  Found InLeaf(const Group& leaf) const {
    Dice dice = dice_;
    dice.Skip(cpus_.JumpOver(candidates_.CountBefore(leaf.begin)));
    Found best;
    int best_rank = kWorstRank;
    int64_t position = leaf.begin;
    for (const Cpu cpu : leaf.cpus) {
      if (!candidates_.Contains(position++)) continue;
      const int load = cpus_.Load(cpu);
      int noisy_load = load * kThreadWeight - (dice.Roll() & (weights_.least_noise - 1));
      int rank = noisy_load;
      if (cpu == preferred_) [[unlikely]] {
        if (leaving_) noisy_load -= kThreadWeight;
        rank = noisy_load - (leaving_ && load > 1 ? 0 : weights_.preferred_bonus);
        if (is_13_) noisy_load = rank;
      }
      if (rank >= best_rank) continue;
      best_rank = rank;
      best = {cpu, noisy_load};
    }
    return best;
  }

  Cpus& cpus_;
  Candidates& candidates_;
  Dice& dice_;
  bool is_13_;
  SearchWeights weights_;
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
    cpus_.UpdateTotals(group);
    return In(group, eligible).cpu;
  }

 private:
  // A group without a donor rolls no dice, and so can be passed over.
  bool MayHaveDonor(const Group& group) const {
    return group.queued > 0 || !donors_.must_have_queued;
  }

  template <class Test>
  [[gnu::noinline]] Found In(const Group& group, const Test& eligible) {
    if (group.children.empty()) return InLeaf(group, eligible);
    Found best;
    int most_load = 0;
    for (const Group& child : group.children) {
      if (!MayHaveDonor(child)) continue;
      const Found found = In(child, eligible);
      if (found.cpu == kNoCpu || child.load < most_load) continue;
      if (child.load == most_load && found.noisy_load >= best.noisy_load) continue;
      most_load = child.load;
      best = found;
    }
    return best;
  }

  template <class Test>
  Found InLeaf(const Group& leaf, const Test& eligible) {
    const int noise = (cpus_.tunables().is_13() ? kWeights13 : kWeights14).most_noise;
    Found best;
    for (const Cpu cpu : leaf.cpus) {
      const int load = cpus_.Load(cpu);
      if (load < donors_.least_load) continue;
      if ((donors_.must_have_queued && cpus_.queue(cpu).size() == 0) || !eligible(cpu)) continue;
      const int noisy_load = (dice_.Roll() & (noise - 1)) - load * kThreadWeight;
      if (noisy_load < best.noisy_load) best = {cpu, noisy_load};
    }
    return best;
  }

  Cpus& cpus_;
  Dice& dice_;
  Donors donors_;
};

}  // namespace plugsched::ule
