#include "schedulers/fair/imbalance.h"

#include <algorithm>

namespace plugsched::fair {
namespace {

using Unit = Imbalance::Unit;

// Moving one task helps only if the two sides differ by this many.
constexpr int kLeastUsefulExcessTasks = 2;

// Where CPUs differ, a task should move only to one that serves it better.
bool MayTakeFromMixed(const RunQueue& puller, const GroupLoad& local, const GroupLoad& group) {
  if (group.rank == GroupClass::kMisfit) {
    return IsClearlyLarger(puller.capacity(), group.group->greatest_capacity) &&
           local.rank == GroupClass::kSpare && puller.IsCoreIdle();
  }
  return group.rank > GroupClass::kFull ||
         !IsClearlyLarger(group.group->least_capacity, puller.capacity());
}

bool IsBusier(const GroupLoad& group, const GroupLoad& busiest) {
  if (group.rank != busiest.rank) return group.rank > busiest.rank;
  switch (group.rank) {
    case GroupClass::kOverloaded: return group.MeanLoad() > busiest.MeanLoad();
    case GroupClass::kMisfit: return group.misfit_load > busiest.misfit_load;
    case GroupClass::kSpare:
      return group.idle_cpus != busiest.idle_cpus ? group.idle_cpus < busiest.idle_cpus
                                                  : group.tasks > busiest.tasks;
    default: return false;
  }
}

// Whether the level aims at equal numbers of tasks, rather than of idle CPUs.
bool Spreads(const Domain& local) { return local.size() > 1 && !local.parent->mixed(); }

int64_t DomainMeanLoad(const Survey& survey) {
  return kFullScale * survey.total_load / survey.total_capacity;
}

int64_t ExcessTasks(const Survey& survey, const Dialect& dialect) {
  const GroupLoad& local = survey.local;
  const GroupLoad& source = survey.source;
  if (dialect.counts_tasks_per_core && !survey.from_idle_cpu) return 0;
  const int64_t local_cores = local.group->cores;
  const int64_t source_cores = source.group->cores;
  if (!dialect.counts_tasks_per_core || local_cores == source_cores) {
    return std::max(0, source.tasks - local.tasks);
  }
  // The gap in tasks per core, in tasks for a group of the mean size and rounded upwards.
  const int64_t gap = std::max<int64_t>(0, source.tasks * local_cores - local.tasks * source_cores);
  const int64_t excess = 2 * gap / (local_cores + source_cores) + 1;
  const bool local_unused = local.tasks == 0 && source.tasks > 1;
  return local_unused ? std::max<int64_t>(excess, kLeastUsefulExcessTasks) : excess;
}

bool IsBalanced(const Survey& survey, const Dialect& dialect) {
  const GroupLoad& local = survey.local;
  const GroupLoad& source = survey.source;
  if (local.rank > source.rank) return true;
  if (local.rank == GroupClass::kOverloaded) {
    const int margin_percent = local.group->parent->margin_percent;
    return local.MeanLoad() >= DomainMeanLoad(survey) ||
           kWholePercent * source.MeanLoad() <= margin_percent * local.MeanLoad();
  }
  if (source.rank == GroupClass::kOverloaded) return false;
  if (Spreads(*local.group) && local.rank == GroupClass::kSpare &&
      ExcessTasks(survey, dialect) >= kLeastUsefulExcessTasks) {
    return false;
  }
  // A core without SMT has just one idle CPU to show, however idle it is.
  if (source.rank == GroupClass::kSharedCore && local.group->level != Domain::Level::kCore) {
    return false;
  }
  return !survey.from_idle_cpu || source.tasks == 1 ||
         (source.group->size() > 1 && local.idle_cpus <= source.idle_cpus + 1);
}

Imbalance ToFillSpareCapacity(const Survey& survey, const Dialect& dialect) {
  const GroupLoad& local = survey.local;
  const GroupLoad& source = survey.source;
  if (source.rank == GroupClass::kOverloaded && !local.group->parent->shares_cache()) {
    if (local.capacity > local.util) return {Unit::kUtil, local.capacity - local.util};
    return {Unit::kTasks, survey.from_idle_cpu ? 1 : 0};
  }
  const int64_t excess = source.group->size() == 1 || Spreads(*local.group)
                             ? ExcessTasks(survey, dialect)
                             : std::max(0, local.idle_cpus - source.idle_cpus);
  return {Unit::kTasks, IsTolerated(*local.group, local.tasks, excess) ? 0 : excess / 2};
}

// As much as takes neither group past the domain's mean.
Imbalance ToEvenOutLoad(const Survey& survey) {
  const int64_t mean = DomainMeanLoad(survey);
  const int64_t surplus = (survey.source.MeanLoad() - mean) * survey.source.capacity;
  const int64_t room = (mean - survey.local.MeanLoad()) * survey.local.capacity;
  return {Unit::kLoad, std::max<int64_t>(0, std::min(surplus, room)) / kFullScale};
}

}  // namespace

Survey SurveyDomain(const System& system, const RunQueue& puller, const Domain& local) {
  ReviewTakenCpus(system, *local.parent);
  const LoadSums& total = SumsOf(system, *local.parent);
  Survey survey{.from_idle_cpu = puller.idle(),
                .local = {SumsOf(system, local), &local},
                .overload = total.overload(),
                .total_load = total.load,
                .total_util = total.util,
                .total_capacity = total.capacity};
  survey.local.Classify(/*counts_misfits=*/false, /*counts_shared_cores=*/false);

  const bool mixed = local.parent->mixed();
  const bool counts_shared_cores = system.dialect().relieves_shared_cores && survey.from_idle_cpu;
  local.ForEachSibling([&](const Domain& sibling) {
    GroupLoad group{SumsOf(system, sibling), &sibling};
    if (group.members == 0) return;
    group.Classify(mixed, counts_shared_cores);
    if (mixed && !MayTakeFromMixed(puller, survey.local, group)) return;
    if (survey.source.cpus == 0 || IsBusier(group, survey.source)) survey.source = group;
  });
  return survey;
}

Imbalance ImbalanceOf(const Survey& survey, const Dialect& dialect) {
  const GroupLoad& source = survey.source;
  if (source.cpus == 0) return {};
  if (source.rank == GroupClass::kMisfit) return {Unit::kMisfit, 1};
  if (source.rank == GroupClass::kPinned) return {Unit::kTasks, 1};
  if (IsBalanced(survey, dialect)) return {};
  if (source.rank == GroupClass::kSharedCore) return {Unit::kTasks, 1};
  return survey.local.rank == GroupClass::kSpare ? ToFillSpareCapacity(survey, dialect)
                                                 : ToEvenOutLoad(survey);
}

}  // namespace plugsched::fair
