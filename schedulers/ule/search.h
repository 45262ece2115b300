// Searches the topology for the least loaded or the most loaded CPU. At each level, a search
// descends into the group with the lowest or highest total load among the groups that have an
// eligible CPU. Ties are broken at random. Nice and CPU use do not affect the load.
#pragma once

#include <limits>

#include "schedulers/ule/cpus.h"
#include "schedulers/ule/topology.h"

namespace plugsched::ule {

// Loads are scaled, to leave room for noise and bonuses of less than one thread.
inline constexpr int kThreadWeight = 256;
inline constexpr int kHalfThreadWeight = kThreadWeight / 2;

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

struct Wanted {
  int beaten_by = kAnyPriority;  // everything on the CPU is worse than this priority
  int most_load = std::numeric_limits<int>::max();
  Cpu preferred = kNoCpu;
  bool leaving_preferred = false;  // the thread to be placed is still in that CPU's load
};

class Search {
 public:
  // `here` is the CPU that searches, and so rolls the dice.
  Search(Cpus& cpus, Cpu here)
      : cpus_(cpus),
        dice_(cpus.dice(here)),
        is_13_(cpus.tunables().is_13()),
        weights_(is_13_ ? kWeights13 : kWeights14) {}

  // Both return kNoCpu if no CPU is eligible.
  template <class Test>
  Cpu LeastLoaded(const Group& group, Wanted wanted, Test eligible) {
    if (is_13_) wanted.leaving_preferred = false;
    const auto in_leaf = [&](const Group& leaf) { return LeastInLeaf(leaf, wanted, eligible); };
    return Descend(group, wanted.leaving_preferred, in_leaf).cpu;
  }

  template <class Test>
  Cpu MostLoaded(const Group& group, int64_t least_load, Test eligible) {
    const auto in_leaf = [&](const Group& leaf) { return MostInLeaf(leaf, least_load, eligible); };
    return Descend(group, false, in_leaf).cpu;
  }

 private:
  static constexpr int kWorst = std::numeric_limits<int>::max();

  // Lower is better, so the search for the most loaded CPU negates both figures.
  struct Found {
    Cpu cpu = kNoCpu;
    int noisy_load = kWorst;
    int total = 0;  // of the whole group, eligible or not
  };

  template <class InLeaf>
  static Found Descend(const Group& group, bool shun_shared_cores, const InLeaf& in_leaf) {
    return group.children.empty() ? in_leaf(group)
                                  : DescendBranches(group, shun_shared_cores, in_leaf);
  }

  template <class InLeaf>
  [[gnu::noinline]] static Found DescendBranches(const Group& group, bool shun_shared_cores,
                                                 const InLeaf& in_leaf) {
    Found best;
    int best_rank = kWorst;
    for (const Group* child : group.children) {
      const Found found = Descend(*child, shun_shared_cores, in_leaf);
      best.total += found.total;
      int rank = found.total;
      // The home bonus must not keep a thread on a core that it shares.
      if (shun_shared_cores && child->smt && rank % kThreadWeight == kHalfThreadWeight) {
        rank += kHalfThreadWeight;
      }
      if (found.cpu == kNoCpu || rank > best_rank) continue;
      if (rank == best_rank && found.noisy_load >= best.noisy_load) continue;
      best_rank = rank;
      best.cpu = found.cpu;
      best.noisy_load = found.noisy_load;
    }
    return best;
  }

  template <class Test>
  Found LeastInLeaf(const Group& leaf, const Wanted& wanted, Test& eligible) {
    Found best;
    int best_rank = kWorst;
    for (const Cpu cpu : leaf.cpus) {
      const bool leaving = cpu == wanted.preferred && wanted.leaving_preferred;
      const int load = cpus_.Load(cpu) - (leaving ? 1 : 0);
      const int bonus = cpu == wanted.preferred ? weights_.preferred_bonus : 0;
      best.total += load * kThreadWeight - bonus;
      if (load > wanted.most_load || (cpus_.Best(cpu) <= wanted.beaten_by && !leaving)) continue;
      if (!eligible(cpu)) continue;
      const int noisy_load = load * kThreadWeight - Noise(weights_.least_noise);
      const int rank = noisy_load - (leaving && load > 0 ? 0 : bonus);
      if (rank >= best_rank) continue;
      best_rank = rank;
      best.cpu = cpu;
      best.noisy_load = is_13_ ? rank : noisy_load;
    }
    return best;
  }

  template <class Test>
  Found MostInLeaf(const Group& leaf, int64_t least_load, Test& eligible) {
    Found best;
    for (const Cpu cpu : leaf.cpus) {
      const int load = cpus_.Load(cpu);
      best.total -= load * kThreadWeight;
      if (load < least_load || !eligible(cpu)) continue;
      const int noisy_load = Noise(weights_.most_noise) - load * kThreadWeight;
      if (noisy_load >= best.noisy_load) continue;
      best.cpu = cpu;
      best.noisy_load = noisy_load;
    }
    return best;
  }

  int Noise(int bound) { return dice_.Roll() & (bound - 1); }

  const Cpus& cpus_;
  Dice& dice_;
  bool is_13_;
  SearchWeights weights_;
};

}  // namespace plugsched::ule
