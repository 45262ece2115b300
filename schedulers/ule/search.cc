#include "schedulers/ule/search.h"

#include <algorithm>

namespace plugsched::ule {

Cpu LeastLoadedSearch::AmongAllowed(int priority, const Thread& thread, const Group& group) const {
  return Among(group, [&](Cpu cpu) {
    return thread.MayRunOn(cpu) && (cpus_.Best(cpu) > priority || (leaving_ && cpu == preferred_));
  });
}

Cpu LeastLoadedSearch::AmongAll(int priority, const Group& group) const {
  if (priority == kAnyPriority) {
    cpus_.candidates().MarkAll(group);
  } else {
    cpus_.candidates().MarkAbove(group, cpus_.loads().best_by_position(), priority);
  }
  return AmongCandidates(group);
}

Cpu LeastLoadedSearch::AmongCandidates(const Group& group) const {
  const uint32_t count = cpus_.candidates().CountBefore(group.end);
  if (count == 0) return kNoCpu;
  cpus_.loads().Refresh(group);
  const Found found = WithPreference(group);
  cpus_.dice(here_).Skip(cpus_.jumps()[count]);
  return found.cpu(cpus_);
}

// The preferred CPU's bonus also lowers the total of each group above that CPU. The bonus is less
// than a thread, so the search follows those groups for as long as no sibling has a lower load.
Found LeastLoadedSearch::WithPreference(const Group& group) const {
  if (group.is_leaf()) return AmongCandidatesInLeaf(group);
  const int least_load = LeastLoadOfChildren(group);
  const Group* favoured = &cpus_.topology().LeafOf(preferred_);
  while (favoured != nullptr && favoured->parent != &group) favoured = favoured->parent;
  if (favoured == nullptr || !cpus_.candidates().AnyIn(*favoured)) {
    return WithoutPreference(group, least_load, {});
  }
  const int load = favoured->load - (leaving_ ? 1 : 0);
  if (load > least_load) return WithoutPreference(group, least_load, {});
  const Found found = WithPreference(*favoured);
  // The bonus must not keep a thread on a core that it shares, so such a core only ties.
  const bool ties = leaving_ && favoured->smt && load > 0 && load == least_load;
  return ties ? std::min(found, WithoutPreference(group, least_load, {})) : found;
}

// Noise decides only between the children that share the least load, so no other child is entered.
// Returns the better of their choice and `best`, which must come from an earlier position.
Found LeastLoadedSearch::WithoutPreference(const Group& group, int least_load, Found best) const {
  if (group.has_only_leaves) return AcrossLeaves(group.children, least_load, best);
  for (const Group& child : group.children) {
    if (child.load != least_load || !cpus_.candidates().AnyIn(child)) continue;
    best = child.is_leaf() ? AcrossLeaves({&child, 1}, least_load, best)
                           : WithoutPreference(child, LeastLoadOfChildren(child), best);
    if (IsUnbeatable(best)) break;
  }
  return best;
}

// Without a bonus, the best CPU of each leaf and then the best of those is just the best of all.
Found LeastLoadedSearch::AcrossLeaves(std::span<const Group> leaves, int least_load,
                                      Found best) const {
  const Candidates& candidates = cpus_.candidates();
  const int* const loads = cpus_.loads().scaled_load_by_position();
  const Dice::Jump* const jumps = cpus_.jumps();
  const Dice dice = cpus_.dice(here_);
  const int noise_mask = cpus_.tunables().weights.least_noise - 1;
  for (const Group& leaf : leaves) {
    if (leaf.load != least_load) continue;
    int64_t position = leaf.begin;
    do {
      if (!candidates.Contains(position)) continue;
      const int noise = dice.Peek(jumps[candidates.CountBefore(position + 1)]) & noise_mask;
      if (loads[position] - noise >= best.noisy_load) continue;
      best = {loads[position] - noise, static_cast<int>(position)};
      if (IsUnbeatable(best)) return best;
    } while (++position < leaf.end);
  }
  return best;
}

// No later CPU can beat a CPU that has no load and has rolled the greatest noise.
bool LeastLoadedSearch::IsUnbeatable(Found found) const {
  return found.noisy_load == 1 - cpus_.tunables().weights.least_noise;
}

Found LeastLoadedSearch::AmongCandidatesInLeaf(const Group& leaf) const {
  const Candidates& candidates = cpus_.candidates();
  Dice dice = cpus_.dice(here_);
  dice.Skip(cpus_.jumps()[candidates.CountBefore(leaf.begin)]);
  return InLeaf(leaf, dice, [&](int64_t position) { return candidates.Contains(position); });
}

// Only the children that have a candidate count.
int LeastLoadedSearch::LeastLoadOfChildren(const Group& group) const {
  int least = kWorstRank;
  for (const Group& child : group.children) {
    if (child.load >= least || !cpus_.candidates().AnyIn(child)) continue;
    least = child.load;
    if (least == 0) break;
  }
  return least;
}

}  // namespace plugsched::ule
