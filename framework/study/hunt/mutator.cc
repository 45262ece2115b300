#include "framework/study/hunt/mutator.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "framework/report/workload_toml.h"
#include "framework/study/hunt/role_names.h"

namespace plugsched {
namespace {

// Shorter bursts would make a run slow, and would show little that is new.
constexpr Duration kMinLength = std::chrono::microseconds(100);
constexpr Duration kMaxLength = std::chrono::seconds(5);
constexpr int kMaxCpusTried = 4;
constexpr size_t kMaxSteps = 6;  // a task with this many steps gets no more

// Returns a copy of a task of `donor`, with its steps renumbered for `workload`. Descendants of one
// starting workload can differ only in their tasks, arrivals, pipes and timers.
TaskSpec CopyTask(TaskSpec task, const Workload& donor, Workload& workload) {
  const auto namesake_of = [&](int donor_task) {
    const auto found =
        std::ranges::find(workload.tasks, donor.tasks[donor_task].name, &TaskSpec::name);
    return found == workload.tasks.end() ? kNoObject
                                         : static_cast<int>(found - workload.tasks.begin());
  };
  EraseStepsIf(task, [&](Step step) {
    const int* target = TargetTask(step);
    return target != nullptr && namesake_of(*target) == kNoObject;
  });
  for (Step& step : task.steps) {
    if (int* target = TargetTask(step)) *target = namesake_of(*target);
    if (UsesPipe(step)) step.object = Declare(workload.pipes, donor.pipes[step.object]);
    if (step.action == Action::kPeriod || step.action == Action::kStartTimer)
      step.object = Declare(workload.timers, donor.timers[step.object]);
  }
  return task;
}

// A pipe with only one end is invalid, and so is a request.
bool HasCounterpart(const Step& step) { return UsesPipe(step) || MarksRequest(step); }

// Does nothing if no task would be left.
void TryRemoveTask(Workload& workload, int index) {
  Workload smaller = workload;
  RemoveTask(smaller, index);
  RemoveUnforkedTasks(smaller);
  if (!smaller.tasks.empty()) workload = std::move(smaller);
}

}  // namespace

Duration Rounded(Duration length, int digits) {
  int64_t unit = 1;
  for (int excess = static_cast<int>(std::to_string(length.count()).size()) - digits; excess > 0;
       --excess)
    unit *= 10;
  return Duration((length.count() + unit / 2) / unit * unit);
}

// Lengths are spread about evenly on a logarithmic scale.
Span Mutator::RandomLength() {
  const Duration least = kMinLength * (int64_t{1} << random_.Between(0, 13));
  return Span::Exactly(Rounded(least + Duration(random_.Between(0, least.count())), 2));
}

Step Mutator::RandomBurst() { return {.action = Action::kRun, .span = RandomLength()}; }

Step Mutator::RandomPause(Workload& workload) {
  static constexpr std::array kPauses{Action::kSleep, Action::kSleep, Action::kSleep,
                                      Action::kDisk,  Action::kNet,   Action::kPeriod};
  Step pause{.action = AnyOf(kPauses), .span = RandomLength()};
  if (pause.action == Action::kPeriod) pause.object = Declare(workload.timers, {"period"});
  return pause;
}

std::vector<Step> Mutator::RandomProgram(Workload& workload) {
  const Step run_forever{.action = Action::kRun, .span = Span::Exactly(kNever)};
  if (!OneIn(3)) return {RandomBurst(), RandomPause(workload)};
  if (OneIn(4)) return {RandomPause(workload), run_forever};
  return {run_forever};
}

void Mutator::AddTask(Workload& workload, TaskSpec task) const {
  const int room = max_tasks_ - TaskCount(workload);
  if (room <= 0) return;
  SetCount(task, std::clamp(task.count, 1, room));
  int number = 0;
  while (IsNameTaken(workload, absl::StrCat("t", number))) ++number;
  task.name = absl::StrCat("t", number);
  task.group.clear();
  workload.tasks.push_back(std::move(task));
}

Workload Mutator::Generate() {
  if (!start_.tasks.empty()) return Mutate(start_, start_);
  Workload workload = start_;
  int& cpus = workload.machine.cpus;
  if (vary_cpus_ && OneIn(2)) cpus = static_cast<int>(random_.Between(2, kMaxCpusTried));
  for (int64_t kinds = random_.Between(2, 4); kinds > 0; --kinds) {
    TaskSpec task{.count = OneIn(2) ? 1 : static_cast<int>(random_.Between(2, 4)),
                  .repeat = kForever,
                  .steps = RandomProgram(workload)};
    if (OneIn(4)) ChangeNice(task);
    if (OneIn(4)) ChangeAffinity(task, cpus);
    AddTask(workload, task);
  }
  if (OneIn(5)) AddPipe(workload);
  while (OneIn(4)) ChangeLimits(workload);
  RemoveUnusedCgroups(workload);
  return workload;
}

Workload Mutator::Mutate(Workload workload, const Workload& donor) {
  const Workload original = workload;
  const std::string original_toml = WorkloadToml(original);
  do {
    ChangeOnce(workload, donor);
    RemoveUnforkedTasks(workload);
    RemoveLooseRequests(workload);
    RemoveUnusedCgroups(workload);
    ResizeBarriers(original, workload);
  } while (OneIn(2) || WorkloadToml(workload) == original_toml);
  return workload;
}

void Mutator::ChangeOnce(Workload& workload, const Workload& donor) {
  TaskSpec& task = AnyOf(workload.tasks);
  const int room = max_tasks_ - TaskCount(workload);
  switch (random_.Between(0, 17)) {
    case 0: AddTask(workload, {.repeat = kForever, .steps = RandomProgram(workload)}); break;
    case 1: {
      const Workload& source = OneIn(2) ? donor : workload;
      AddTask(workload, CopyTask(AnyOf(source.tasks), source, workload));
      break;
    }
    case 2: TryRemoveTask(workload, static_cast<int>(&task - workload.tasks.data())); break;
    case 3:
    case 4:
      if (task.count > 0) SetCount(task, static_cast<int>(random_.Between(1, task.count + room)));
      break;
    case 5:
    case 6: ChangeNice(task); break;
    case 7: ChangeAffinity(task, workload.machine.cpus); break;
    case 8: ChangeCpuCount(workload); break;
    case 9:
      if (OneIn(2)) {
        AddPipe(workload);
      } else {
        task.start = task.start == Span() ? RandomLength() : Span();
      }
      break;
    case 10:
    case 11: ChangeSteps(workload, task); break;
    case 12:
    case 13: ChangeLimits(workload); break;
    default: ChangeLength(workload);
  }
}

void Mutator::ChangeCpuCount(Workload& workload) {
  if (!vary_cpus_) return;
  workload.machine.cpus =
      static_cast<int>(random_.Between(1, std::max(kMaxCpusTried, start_.machine.cpus)));
  for (TaskSpec& task : workload.tasks) {
    if (task.properties.cpus) ChangeAffinity(task, workload.machine.cpus);
  }
  for (CgroupSpec& cgroup : workload.cgroups)
    std::erase_if(cgroup.cpus, [&](Cpu cpu) { return cpu >= workload.machine.cpus; });
}

void Mutator::ChangeSteps(Workload& workload, TaskSpec& task) {
  const std::vector<StepRange> ranges = TopLevelSteps(task);
  if (ranges.empty()) return;  // all of its steps referred to tasks that have been removed
  const StepRange chosen = AnyOf(ranges);
  const StepRange before_chosen{chosen.begin, chosen.begin};
  const Step step = task.steps[chosen.begin];
  const bool has_room = ranges.size() < kMaxSteps;
  switch (random_.Between(0, 5)) {
    case 0:
      if (std::ranges::none_of(task.steps, HasCounterpart)) task.steps = RandomProgram(workload);
      break;
    case 1:
      if (has_room) ReplaceSteps(task, before_chosen, {RandomPause(workload)});
      break;
    case 2:
      if (has_room) ReplaceSteps(task, before_chosen, {RandomBurst()});
      break;
    case 3:
      if (ranges.size() > 1 && !HasCounterpart(step)) ReplaceSteps(task, chosen, {});
      break;
    default:
      if (HasCounterpart(step)) break;
      ReplaceSteps(task, chosen,
                   {step.action == Action::kRun ? RandomBurst() : RandomPause(workload)});
  }
}

// Multiplies or divides one length, by a factor of up to 3, or of up to 1.3.
void Mutator::ChangeLength(Workload& workload) {
  int64_t lengths = 0;
  ChangeLengths(workload, [&](Duration length) {
    ++lengths;
    return length;
  });
  int64_t chosen = random_.Between(0, std::max<int64_t>(0, lengths - 1));
  const int64_t percent = random_.Between(105, OneIn(2) ? 300 : 130);
  const bool longer = OneIn(2);
  ChangeLengths(workload, [&](Duration length) {
    if (chosen-- != 0) return length;
    const Duration changed = Rounded(longer ? length / 100 * percent : length / percent * 100, 2);
    return std::clamp(changed, std::min(length, kMinLength), std::max(length, kMaxLength));
  });
}

void Mutator::ChangeNice(TaskSpec& task) {
  const int64_t old_nice = task.properties.nice.value_or(0);
  const int64_t nice = OneIn(2) ? random_.Between(kStrongestNice, kWeakestNice - 1)
                                : std::clamp<int64_t>(old_nice + random_.Between(-3, 3),
                                                      kStrongestNice, kWeakestNice - 1);
  task.properties.nice = static_cast<int>(nice);
  if (nice == 0 || OneIn(5)) task.properties.nice.reset();
}

void Mutator::ChangeAffinity(TaskSpec& task, int cpus) {
  const int64_t first = random_.Between(0, cpus - 1);
  const int64_t last = OneIn(2) ? first : random_.Between(first, cpus - 1);
  task.properties.cpus.reset();
  if (last - first + 1 < cpus) task.properties.cpus = CpuRange(first, last);
}

// Makes one task wake another through a pipe, and perhaps wait for an answer through a second pipe.
void Mutator::AddPipe(Workload& workload) {
  TaskSpec& writer = AnyOf(workload.tasks);
  TaskSpec& reader = AnyOf(workload.tasks);
  if (&writer == &reader ||
      std::max(TopLevelSteps(writer).size(), TopLevelSteps(reader).size()) >= kMaxSteps)
    return;
  const std::string name = absl::StrCat("p", random_.Between(0, 99));
  const auto transfer = [&](Action action, const std::string& pipe) {
    return Step{.action = action, .object = Declare(workload.pipes, {pipe}), .number = 1};
  };
  for (TaskSpec* task : {&writer, &reader})
    std::ranges::replace_if(task->steps, RunsForever, RandomBurst());
  writer.steps.push_back(transfer(Action::kWrite, name));
  ReplaceSteps(reader, {0, 0}, {transfer(Action::kRead, name)});
  if (OneIn(2)) return;
  writer.steps.push_back(transfer(Action::kRead, name + "back"));
  reader.steps.push_back(transfer(Action::kWrite, name + "back"));
}

}  // namespace plugsched
