#include "schedulers/fair/pass.h"

#include <algorithm>

#include "schedulers/fair/placement.h"

namespace plugsched::fair {
namespace {

using Unit = Imbalance::Unit;

// Failures beyond a level's patience after which even a running task is taken.
constexpr int kFailuresBeforeForce = 2;
constexpr int64_t kMaxHalvings = 63;
constexpr size_t kMaxSourcesDroppedSingly = 8;

// Stands for the puller among positions in its group.
constexpr size_t kNoStandby = SIZE_MAX;

}  // namespace

Pass::Outcome Pass::Run() {
  const Outcome outcome = TrySources();
  for (Domain* cpu : dropped_) {
    cpu->dropped = false;
    cpu->InvalidateSums();
  }
  return outcome;
}

// A source whose tasks are all barred is left out, and the domain is judged again without it.
Pass::Outcome Pass::TrySources() {
  while (true) {
    const Survey survey = SurveyDomain(system_, request_.puller, request_.local);
    if (!request_.newly_idle && dropped_.empty() && &domain_ == request_.puller.place().cache) {
      domain_.scan_budget =
          ScanBudget(domain_.size(), survey.total_util / domain_.size(), domain_.margin_percent);
    }
    if (domain_.parent == nullptr) domain_.overload = survey.overload;
    from_idle_cpu_ = survey.from_idle_cpu;
    imbalance_ = ImbalanceOf(survey, system_.dialect());
    RunQueue* source = imbalance_.amount > 0 ? ChooseSource(*survey.source.group) : nullptr;
    if (source == nullptr) return dropped_.empty() ? Outcome::kBalanced : Outcome::kBarred;

    const Outcome outcome = source->tasks() > 1 ? PullFrom(*source) : Outcome::kFailed;
    if (outcome == Outcome::kFailed) return PullByForce(*source);
    if (outcome == Outcome::kMoved) return outcome;
    Drop(source->cpu());
    if (dropped_.size() == kMaxSourcesDroppedSingly) DropBarredSources();
  }
}

void Pass::Drop(Cpu cpu) {
  Domain& domain = *system_.domains().Of(cpu).cpu;
  domain.dropped = true;
  domain.InvalidateSums();
  dropped_.push_back(&domain);
}

// Judging the domain again for each barred source would take hours on thousands of CPUs.
void Pass::DropBarredSources() {
  const auto is_barred = [&](const RunQueue& queue) {
    int64_t left = system_.tasks_per_pass();
    for (const Task& task : queue.by_age()) {
      if (left-- == 0) break;
      if (MayPull(task)) return false;
    }
    return queue.members() > 0;
  };
  request_.local.ForEachSibling([&](const Domain& group) {
    for (const Cpu cpu : group.cpus) {
      if (is_barred(system_.queue(cpu))) Drop(cpu);
    }
  });
}

bool Pass::IsWorthTrying(const RunQueue& source) const {
  if (imbalance_.unit == Unit::kMisfit && source.misfit_load() == 0) return false;
  if (source.tasks() > 1) return true;
  if (domain_.mixed() && !IsClearlyLarger(request_.puller.capacity(), source.capacity())) {
    return false;
  }
  return imbalance_.unit == Unit::kLoad ? source.load() <= imbalance_.amount
                                        : imbalance_.unit != Unit::kUtil;
}

// Positive if `source` has more of what is being moved than `other`, and 0 if it has as much.
int64_t Pass::Lead(const RunQueue& source, const RunQueue& other) const {
  switch (imbalance_.unit) {
    case Unit::kTasks: return source.tasks() - other.tasks();
    case Unit::kUtil: return source.util() - other.util();
    case Unit::kLoad: return source.load() * other.capacity() - other.load() * source.capacity();
    case Unit::kMisfit: return source.misfit_load() - other.misfit_load();
  }
  return 0;
}

// A group's sums often show that none of its CPUs is worth trying, or that none can beat `best`.
inline bool Pass::MayHoldBetterSource(const Domain& group, const RunQueue* best) const {
  const LoadSums& sums = group.sums;
  if (sums.members == 0) return false;
  switch (imbalance_.unit) {
    case Unit::kTasks:
      return best == nullptr || sums.most_tasks > best->tasks() ||
             (sums.most_tasks == best->tasks() && group.cpus.front() < best->cpu());
    case Unit::kUtil: return sums.most_tasks > 1;
    case Unit::kLoad: return true;
    case Unit::kMisfit: return sums.misfit_load != 0;
  }
  return true;
}

// Of `best` and the CPUs of a group that has just been surveyed, the CPU with the most of what is
// being moved. The lowest-numbered CPU wins a tie.
RunQueue* Pass::ChooseSource(const Domain& group, RunQueue* best) const {
  for (const Domain* part : group.groups) {
    if (MayHoldBetterSource(*part, best)) best = ChooseSource(*part, best);
  }
  if (group.level != Domain::Level::kCpu) return best;
  RunQueue& source = system_.queue(group.cpus.front());
  if (!IsWorthTrying(source)) return best;
  if (best == nullptr) return &source;
  const int64_t lead = Lead(source, *best);
  return lead > 0 || (lead == 0 && source.cpu() < best->cpu()) ? &source : best;
}

Pass::Outcome Pass::PullFrom(RunQueue& source) {
  met_allowed_task_ = met_barred_task_ = false;
  size_t standby = kNoStandby;
  do {
    standby = Examine(source, standby);
  } while (standby != kNoStandby && imbalance_.amount > 0);

  if (met_barred_task_ && imbalance_.amount > 0) domain_.pinned = true;
  if (moved_) return Outcome::kMoved;
  return met_allowed_task_ ? Outcome::kFailed : Outcome::kBarred;
}

// Moves what it can to the puller or, if `standby` is given, to the CPU at that position in the
// local group. Returns a later position whose CPU could take a task that was barred, or kNoStandby.
size_t Pass::Examine(RunQueue& source, size_t standby) {
  const std::vector<Cpu>& group = request_.local.cpus;
  const RunQueue& destination =
      standby == kNoStandby ? request_.puller : system_.queue(group[standby]);
  size_t next_standby = kNoStandby;
  // Emptying the source for an idle CPU would only change which of them idles.
  const int tasks_to_leave = from_idle_cpu_ ? 1 : 0;

  for (int64_t left = std::min<int64_t>(source.members(), system_.tasks_per_pass());
       left > 0 && imbalance_.amount > 0 && source.tasks() > tasks_to_leave; --left) {
    Task& task = *source.by_age().front();
    if (IsHeldByQuota(task, destination.cpu())) {
      if (task.waiting() && !IsThrottledOn(task, source.cpu())) {
        system_.Explain(task, "not pulled by CPU ", destination.cpu(),
                        ", where its cgroup is throttled");
      }
    } else if (task.MayRunOn(destination.cpu())) {
      met_allowed_task_ = true;
      if (TryToMove(task, destination)) {
        moved_ = true;
        if (request_.newly_idle) break;
        continue;
      }
    } else {
      met_barred_task_ = true;
      size_t position = standby == kNoStandby ? 0 : standby + 1;
      for (; !request_.newly_idle && next_standby == kNoStandby && position < group.size();
           ++position) {
        if (task.MayRunOn(group[position])) next_standby = position;
      }
    }
    source.MakeYoungest(task);
  }
  return next_standby;
}

bool Pass::TryToMove(Task& task, const RunQueue& destination) {
  if (&task == task.home->current()) return false;
  if (was_for_misfit() && Fits(task.util(), task.home->capacity())) return false;
  if (request_.failures <= domain_.patience && IsCacheHot(task, destination)) {
    system_.Explain(task, "not pulled by CPU ", destination.cpu(), ": cache-hot");
    return false;
  }

  int64_t size = 1;
  if (imbalance_.unit == Unit::kLoad)
    size = std::max<int64_t>(1, task.home->HierarchicalLoad(task));
  if (imbalance_.unit == Unit::kUtil) size = task.util();
  // Each failure makes tasks look half as big, so that one hog too many moves on in the end.
  if (size >> std::min(request_.failures, kMaxHalvings) > imbalance_.amount) {
    system_.Explain(task, "not pulled by CPU ", destination.cpu(), ": its ",
                    imbalance_.unit == Unit::kLoad ? "load " : "util ", size,
                    " exceeds the imbalance ", imbalance_.amount);
    return false;
  }
  imbalance_.amount -= size;
  mover_.Move(task, destination.cpu());
  return true;
}

bool Pass::IsCacheHot(const Task& task, const RunQueue& destination) const {
  if (domain_.level == Domain::Level::kCore || task.idle) return false;
  return task.last_ran_ns > system_.now_ns() - system_.migration_cost_ns() ||
         (!destination.idle() && mover_.IsBuddy(task));
}

// Active balancing: the source is interrupted, and gives up a task even if that one is running.
Pass::Outcome Pass::PullByForce(RunQueue& source) {
  const int64_t failures = request_.failures + (request_.newly_idle ? 0 : 1);
  const bool out_of_patience =
      imbalance_.unit == Unit::kTasks && failures > domain_.patience + kFailuresBeforeForce;
  const Task* running = source.current();
  const bool already_asked = running != nullptr && running->destination != kNoCpu;
  if (!(out_of_patience || was_for_misfit()) || already_asked) return Outcome::kFailed;

  for (Task& task : source.by_age()) {
    if (!MayPull(task)) continue;
    system_.Explain(task, "taken from CPU ", source.cpu(), " by CPU ", request_.puller.cpu(),
                    was_for_misfit() ? ", which is larger" : ", after gentler passes failed");
    mover_.Move(task, request_.puller.cpu());
    source.Reschedule();
    return Outcome::kMoved;
  }
  return Outcome::kBarred;
}

}  // namespace plugsched::fair
