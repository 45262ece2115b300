#include "framework/sim/population.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "framework/model/draw.h"
#include "framework/model/status.h"
#include "framework/model/task_counts.h"
#include "framework/model/what_if_scope.h"
#include "framework/sim/fork_rings.h"
#include "framework/sim/preflight.h"

namespace plugsched {
namespace {

// A timer's key is the id of a sleeper, or this plus an index in late_births_.
constexpr uint64_t kFirstBirthKey = uint64_t{1} << 32;

void RememberAttributes(const Properties& properties, Actor& actor) {
  for (const Setting& attribute : properties.attributes) {
    std::erase_if(actor.attributes,
                  [&](const Setting* old) { return old->name == attribute.name; });
    actor.attributes.push_back(&attribute);
  }
}

void Remember(const Properties& properties, const Workload& workload, Actor& actor) {
  RememberAttributes(properties, actor);
  for (const WhatIf& what_if : workload.what_ifs) {
    if (Selects(what_if.tasks, *actor.spec, static_cast<int>(actor.ordinal)))
      RememberAttributes(what_if.forced, actor);
  }
}

}  // namespace

absl::Status Population::Begin(uint64_t seed, Duration lead_in) {
  const std::vector<int> groups = workload_.GroupNumbers();
  const std::vector<bool> self_forking = SelfForkingTasks(workload_);
  for (const TaskSpec& spec : workload_.tasks) {
    kinds_.push_back({std::ranges::any_of(spec.steps, WaitsForChildren), spec.count,
                      groups[kinds_.size()], self_forking[kinds_.size()]});
    if (kinds_.back().forks_itself) room_for_self_forked_ += spec.count;
    if (spec.ends_run) awaited_ += spec.IsForkedOnce() ? 1 : spec.count;
  }
  PS_RETURN_IF_ERROR(resolver_.ResolveAll(core_.plugin()));

  for (int index = 0; index < std::ssize(workload_.tasks); ++index) {
    const TaskSpec& spec = workload_.tasks[index];
    const Random streams = StreamsOf(spec, seed);
    for (int ordinal = 0; ordinal < spec.count; ++ordinal) {
      if (IsRemoved(workload_, spec, ordinal)) {
        if (spec.ends_run) --awaited_;
        continue;
      }
      Birth birth{index, ordinal, streams.Branch(ordinal)};
      const bool is_hidden_parent = lead_in > Duration(0) && &spec == &workload_.tasks.back();
      const Duration delay =
          is_hidden_parent ? Duration(0) : lead_in + Draw(spec.start, workload_, birth.random);
      if (delay == Duration(0)) {
        Create(birth, nullptr);
        if (is_hidden_parent) hidden_parent_ = actors_.back()->id;
      } else {
        core_.SetHostTimer(delay, kFirstBirthKey + late_births_.size());
        late_births_.push_back(birth);
        ++unstarted_;
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Population::HandOver(const Plugin& plugin, const std::vector<Setting>& tunables) {
  PS_RETURN_IF_ERROR(core_.HandOver(
      plugin, tunables, [&](TaskId id) -> absl::StatusOr<std::vector<AttributeValue>> {
        Properties own;
        for (const Setting* attribute : Find(id)->attributes) own.attributes.push_back(*attribute);
        PS_ASSIGN_OR_RETURN(const Resolved resolved, resolver_.Resolve(own, core_.plugin()));
        return resolved.attributes;
      }));
  return resolver_.ResolveAll(core_.plugin());
}

void Population::OnTimer(uint64_t key) {
  if (key < kFirstBirthKey) {
    // The task may have been killed in its sleep.
    if (actors_[key] != nullptr) core_.Wake(static_cast<TaskId>(key));
  } else {
    --unstarted_;
    late_births_[key - kFirstBirthKey].is_done = true;
    Create(late_births_[key - kFirstBirthKey], nullptr);
    if (Actor* parent = Find(hidden_parent_); parent != nullptr && unstarted_ == 0) Exit(*parent);
  }
}

[[gnu::noinline]] void Population::Create(const Birth& birth, Actor* parent) {
  const TaskSpec& spec = workload_.tasks[birth.spec];

  Actor& actor = *actors_.emplace_back(std::make_unique<Actor>(spec, birth.random));
  actor.parent = parent != nullptr ? parent->id : TaskId::kNone;
  actor.started = core_.now();
  actor.ordinal = birth.ordinal;
  if (parent != nullptr) actor.attributes = parent->attributes;
  Remember(spec.properties, workload_, actor);
  NewTask task{spec.NameOf(birth.ordinal), kinds_[birth.spec].group, spec.kind,
               parent != nullptr ? parent->id : hidden_parent_};
  actor.id = resolver_.AddTask({birth.spec, birth.ordinal}, std::move(task), core_);
  tallies_.push_back({birth.spec, birth.ordinal});
  Kind& kind = kinds_[birth.spec];
  kind.members.push_back(actor.id);
  ++kind.living;
  if (kind.forks_itself) --room_for_self_forked_;
  most_living_ = std::max(most_living_, ++living_);
}

absl::Status Population::Fork(Actor& parent, int spec) {
  if (IsRemoved(workload_, workload_.tasks[spec], kinds_[spec].next_ordinal)) {
    ++kinds_[spec].next_ordinal;
    ++parent.forks;
    return absl::OkStatus();
  }
  if (living_ + unstarted_ >= kMaxLiveTasks || created() + unstarted_ >= kMaxTasks) {
    return At({workload_.file, parent.step->line},
              BadInput("at ", FormatDuration(core_.now()), " this fork passes the limit of ",
                       kMaxLiveTasks, " tasks at once, or ", kMaxTasks, " in a run"));
  }
  if (kinds_[spec].forks_itself && room_for_self_forked_ <= 0) {
    return At({workload_.file, parent.step->line},
              BadInput("at ", FormatDuration(core_.now()),
                       " this is a fork bomb: it passes the limit of ", kMaxSelfForkedTasks,
                       " tasks at once that fork their own kind"));
  }
  const bool already_awaited =
      workload_.tasks[spec].IsForkedOnce() && kinds_[spec].next_ordinal == 0;
  if (workload_.tasks[spec].ends_run && !already_awaited) ++awaited_;
  ++parent.living_children;
  Create({spec, kinds_[spec].next_ordinal++, parent.random.Branch(parent.forks++)}, &parent);
  return absl::OkStatus();
}

void Population::ReapChildren(Actor& parent) {
  for (const TaskId child : parent.dead_children) {
    core_.Reap(child, parent.id);
    core_.Release(child);
  }
  parent.dead_children.clear();
}

[[gnu::noinline]] void Population::Exit(Actor& actor) {
  UpdateTally(actor);
  Actor* parent = Find(actor.parent);
  const bool wakes_parent = parent != nullptr && parent->stuck && WaitsForChildren(*parent->step);
  const bool has_woken = wakes_parent && core_.WakeBeforeExit(parent->id, actor.id);
  core_.Exit(actor.id);
  for (const TaskId orphan : actor.dead_children) core_.Release(orphan);
  if (parent != nullptr) {
    --parent->living_children;
    parent->dead_children.push_back(actor.id);
    if (wakes_parent) Unstick(*parent);
    if (wakes_parent && !has_woken) core_.Wake(parent->id, {actor.id});
    if (!kinds_[parent->spec - workload_.tasks.data()].reaps) ReapChildren(*parent);
  } else {
    core_.Release(actor.id);
  }
  --living_;
  Kind& kind = kinds_[actor.spec - workload_.tasks.data()];
  --kind.living;
  if (kind.forks_itself) ++room_for_self_forked_;
  if (actor.stuck) --stuck_;
  if (actor.spec->ends_run && --awaited_ == 0) awaited_ended_ = true;
  actors_[IndexOf(actor.id)].reset();
}

void Population::Change(Actor& target, int change, const Actor& changer) {
  Remember(workload_.changes[change], workload_, target);
  const Tally& tally = tallies_[IndexOf(target.id)];
  resolver_.Change(change, {tally.spec, tally.ordinal}, core_, target.id, changer.id);
}

void Population::SleepUntil(Actor& actor, Time due, ps_sleep_kind kind) {
  core_.Block(actor.id, kind, kind == PS_SLEEP_DISK);
  core_.SetHostTimer(due, IndexOf(actor.id));
}

// These two are not inlined, because SyncRules::Execute would hold a dozen copies of the core's
// steps.
[[gnu::noinline]] void Population::BlockUntilWoken(Actor& actor, ps_sleep_kind kind,
                                                   bool uninterruptible) {
  Stick(actor);
  core_.Block(actor.id, kind, uninterruptible);
}

[[gnu::noinline]] void Population::Wake(Actor& sleeper, const Actor& waker, ps_waker_next next) {
  Unstick(sleeper);
  core_.Wake(sleeper.id, {waker.id, next != PS_WAKER_CONTINUES, next});
}

void Population::Stick(Actor& sleeper) {
  if (!std::exchange(sleeper.stuck, true)) ++stuck_;
}

void Population::Unstick(Actor& sleeper) {
  if (std::exchange(sleeper.stuck, false)) --stuck_;
}

void Population::WakeByInterrupt(Actor& sleeper) {
  Unstick(sleeper);
  core_.Wake(sleeper.id);
}

[[gnu::noinline]] std::vector<const Actor*> Population::Living() const {
  std::vector<const Actor*> living;
  for (const auto& actor : actors_) {
    if (actor != nullptr) living.push_back(actor.get());
  }
  return living;
}

std::vector<Actor*> Population::LivingOfKind(int spec) {
  std::vector<TaskId>& members = kinds_[spec].members;
  std::erase_if(members, [&](TaskId id) { return Find(id) == nullptr; });
  std::vector<Actor*> living(members.size());
  std::ranges::transform(members, living.begin(), [&](TaskId id) { return Find(id); });
  return living;
}

void Population::UpdateTally(const Actor& actor) {
  Tally& tally = tallies_[IndexOf(actor.id)];
  tally = {tally.spec, tally.ordinal, actor.cursor.passes(), actor.periods, actor.missed_periods};
}

void Population::MarkUnfinished(RunResult& result) const {
  const std::vector<bool> endless = EndlessTasks(workload_);
  bool any_endless = false;
  for (const Actor* actor : Living()) {
    if (endless[actor->spec - workload_.tasks.data()]) {
      any_endless = true;
      continue;
    }
    result.tasks[IndexOf(actor->id)].unfinished = true;
    const auto mark_if_fork = [&](const Step& step) {
      if (step.action == Action::kFork &&
          !IsRemoved(workload_, workload_.tasks[step.object], kinds_[step.object].next_ordinal))
        result.groups[kinds_[step.object].group].unfinished = true;
    };
    if (actor->retry) mark_if_fork(*actor->step);
    std::ranges::for_each(actor->cursor.Remaining(), mark_if_fork);
  }
  for (const Birth& birth : late_births_) {
    if (birth.is_done) continue;
    any_endless |= endless[birth.spec];
    result.groups[kinds_[birth.spec].group].unfinished |= !endless[birth.spec];
  }
  const bool has_until = std::ranges::any_of(workload_.tasks, &TaskSpec::ends_run);
  result.unfinished = has_until ? !awaited_ended_ : !any_endless && !AllEnded();
}

void Population::Report(RunResult& result, bool can_go_on) {
  for (const Actor* actor : Living()) UpdateTally(*actor);
  result.groups.resize(std::ranges::max(kinds_, {}, &Kind::group).group + 1);
  if (can_go_on) MarkUnfinished(result);
  std::vector<int> order(result.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](int id) { return std::pair(tallies_[id].spec, tallies_[id].ordinal); });
  std::vector<TaskResult> tasks;
  tasks.reserve(order.size());
  for (const int id : order) {
    TaskResult& task = tasks.emplace_back(std::move(result.tasks[id]));
    task.loops = tallies_[id].loops;
    task.periods = tallies_[id].periods;
    task.missed_periods = tallies_[id].missed_periods;
  }
  result.tasks = std::move(tasks);

  for (size_t i = 0; i < kinds_.size(); ++i) {
    result.groups[kinds_[i].group].name = workload_.tasks[i].GroupName();
  }
  result.warnings.insert(result.warnings.end(), resolver_.warnings().begin(),
                         resolver_.warnings().end());
  if (unstarted_ > 0) {
    result.warnings.push_back(absl::StrCat(Origin{workload_.file}.Prefix(),
                                           "the run ended before the start of ",
                                           Counted(unstarted_, "task")));
  }
}

}  // namespace plugsched
