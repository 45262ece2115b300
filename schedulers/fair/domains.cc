#include "schedulers/fair/domains.h"

#include <algorithm>
#include <map>

namespace plugsched::fair {
namespace {

using Level = Domain::Level;

constexpr int kCoreMarginPercent = 110;
constexpr int kWideMarginPercent = 117;
constexpr int kCorePatiencePasses = 0;
constexpr int kNodePatiencePasses = 1;
constexpr int kNumaPatiencePasses = 2;
constexpr int kToleratedTasks = 2;
constexpr int kCpusPerToleratedTask = 8;

}  // namespace

// If a domain's sums are invalid then so are its parent's, so the walk can stop there.
void Domain::InvalidateSumsUpwards() const {
  for (const Domain* domain = this; domain != nullptr && domain->sums_stale_at_ns != 0;
       domain = domain->parent) {
    domain->sums_stale_at_ns = 0;
  }
}

Domains::Domains(const sdk::Services& services) : places_(services.cpu_count()) {
  std::vector<Domain*> tops;
  for (sdk::Cpu cpu = 0; cpu < services.cpu_count(); ++cpu) {
    Domain& leaf = domains_.emplace_back();
    leaf.cpus = {cpu};
    leaf.least_capacity = leaf.greatest_capacity = services.cpu_info(cpu).capacity;
    places_[cpu].cpu = &leaf;
    tops.push_back(&leaf);
  }

  const auto add_level = [&](Level level, int32_t ps_cpu::* number, Domain* Place::* slot) {
    std::map<int32_t, std::vector<Domain*>> families;
    for (Domain* top : tops) families[services.cpu_info(top->cpus.front()).*number].push_back(top);
    tops.clear();
    for (const auto& family : families) {
      tops.push_back(Unite(family.second, level));
      for (const sdk::Cpu cpu : tops.back()->cpus) places_[cpu].*slot = tops.back();
    }
  };
  add_level(Level::kCore, &ps_cpu::core, &Place::core);
  has_smt_ = tops.size() < places_.size();
  add_level(Level::kCache, &ps_cpu::cache, &Place::cache);
  for (Domain* cache : tops) {
    cache->scan_budget = cache->size();
    cache->may_have_idle_core = has_smt_;
  }
  add_level(Level::kPackage, &ps_cpu::node, &Place::node);
  root_ = Unite(tops, Level::kNuma);
}

Domain* Domains::Unite(const std::vector<Domain*>& groups, Level level) {
  if (groups.size() == 1) return groups.front();

  Domain& domain = domains_.emplace_back();
  domain.level = level;
  domain.margin_percent = level == Level::kCore ? kCoreMarginPercent : kWideMarginPercent;
  domain.patience = level == Level::kCore   ? kCorePatiencePasses
                    : level == Level::kNuma ? kNumaPatiencePasses
                                            : kNodePatiencePasses;
  domain.least_capacity = PS_FULL_CAPACITY;
  int cores = 0;
  int caches = 0;
  Domain* previous = groups.back();
  for (Domain* group : groups) {
    domain.groups.push_back(group);
    group->parent = &domain;
    previous->next_sibling = group;
    previous = group;
    domain.cpus.insert(domain.cpus.end(), group->cpus.begin(), group->cpus.end());
    domain.least_capacity = std::min(domain.least_capacity, group->least_capacity);
    domain.greatest_capacity = std::max(domain.greatest_capacity, group->greatest_capacity);
    cores += group->cores;
    caches += group->caches;
  }
  std::ranges::sort(domain.cpus);
  if (level > Level::kCore) domain.cores = cores;
  if (level > Level::kCache) domain.caches = caches;
  return &domain;
}

const Domain& Domains::GroupOf(sdk::Cpu cpu, const Domain& domain) const {
  const Domain* group = places_[cpu].cpu;
  while (group->parent != &domain) group = group->parent;
  return *group;
}

const Domain& Domains::NarrowestWith(sdk::Cpu one, sdk::Cpu other) const {
  for (const auto slot : {&Place::cpu, &Place::core, &Place::cache, &Place::node}) {
    if (places_[one].*slot == places_[other].*slot) return *(places_[one].*slot);
  }
  return *root_;
}

const Domain& Domains::MixedAround(sdk::Cpu cpu) const {
  const Domain* domain = places_[cpu].cpu;
  while (domain->least_capacity != root_->least_capacity ||
         domain->greatest_capacity != root_->greatest_capacity) {
    domain = domain->parent;
  }
  return *domain;
}

bool IsTolerated(const Domain& local_group, int local_tasks, int64_t difference) {
  if (local_group.parent->level != Level::kNuma) return false;
  const int allowance = local_group.caches > 1
                            ? local_group.caches
                            : std::max(1, local_group.size() / kCpusPerToleratedTask);
  return difference <= kToleratedTasks && local_tasks + 1 <= allowance;
}

}  // namespace plugsched::fair
