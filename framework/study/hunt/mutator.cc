#include "framework/study/hunt/mutator.h"

#include <array>

#include "absl/strings/str_cat.h"
#include "framework/model/task.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

// Shorter bursts would make a run slow, for little that is new.
constexpr Duration kShortestLength = std::chrono::microseconds(100);
constexpr Duration kLongestLength = std::chrono::seconds(5);
constexpr int kMaxCpusTried = 4;
constexpr size_t kMaxStepsAdded = 6;

bool IsLinked(const std::string& step) {
  return step.starts_with("read ") || step.starts_with("write ");
}

}  // namespace

Duration Rounded(Duration length, int digits) {
  int64_t unit = 1;
  for (int excess = static_cast<int>(std::to_string(length.count()).size()) - digits; excess > 0;
       --excess)
    unit *= 10;
  return Duration((length.count() + unit / 2) / unit * unit);
}

// Each doubling is about as likely as another.
std::string Mutator::Length() {
  const Duration least = kShortestLength * (int64_t{1} << random_.Between(0, 13));
  return FormatDuration(Rounded(least + Duration(random_.Between(0, least.count())), 2));
}

std::string Mutator::Pause() {
  static constexpr std::array kKinds{"sleep ", "sleep ", "sleep ", "disk ", "net ", "period "};
  const char* kind = AnyOf(kKinds);
  return kind + Length();
}

std::vector<std::string> Mutator::Program() {
  if (!OneIn(3)) return {"run " + Length(), Pause()};
  if (OneIn(4)) return {Pause(), "run forever"};
  return {"run forever"};
}

void Mutator::AddTask(Sketch& sketch, SketchTask task) const {
  if (sketch.TaskCount() >= most_tasks_) return;
  task.count = std::clamp(task.count, 1, most_tasks_ - sketch.TaskCount());
  int number = 0;
  while (std::ranges::count(sketch.tasks, task.name = absl::StrCat("t", number),
                            &SketchTask::name) > 0)
    ++number;
  task.keys.erase("group");
  sketch.tasks.push_back(std::move(task));
}

Sketch Mutator::Fresh() {
  if (!base_.tasks.empty()) return Mutant(base_, base_);
  Sketch sketch = base_;
  if (any_cpus_ && OneIn(2)) sketch.cpus = static_cast<int>(random_.Between(2, kMaxCpusTried));
  for (int64_t kinds = random_.Between(2, 4); kinds > 0; --kinds) {
    SketchTask task{"",
                    OneIn(2) ? 1 : static_cast<int>(random_.Between(2, 4)),
                    {{"repeat", "\"forever\""}},
                    Program()};
    if (OneIn(4)) SetNice(task);
    if (OneIn(4)) Confine(task, sketch.cpus);
    AddTask(sketch, task);
  }
  if (OneIn(5)) Link(sketch);
  return sketch;
}

Sketch Mutator::Mutant(Sketch sketch, const Sketch& partner) {
  const std::string before = sketch.Toml();
  do {
    ChangeOnce(sketch, partner);
  } while (OneIn(2) || sketch.Toml() == before);
  return sketch;
}

void Mutator::ChangeOnce(Sketch& sketch, const Sketch& partner) {
  SketchTask& task = AnyOf(sketch.tasks);
  const int room = most_tasks_ - sketch.TaskCount();
  switch (random_.Between(0, 15)) {
    case 0: AddTask(sketch, {"", 1, {{"repeat", "\"forever\""}}, Program()}); break;
    case 1: AddTask(sketch, AnyOf(OneIn(2) ? partner.tasks : sketch.tasks)); break;
    case 2:
      if (sketch.tasks.size() > 1)
        sketch.tasks.erase(sketch.tasks.begin() + (&task - sketch.tasks.data()));
      break;
    case 3:
    case 4:
      if (task.count > 0) task.count = static_cast<int>(random_.Between(1, task.count + room));
      break;
    case 5:
    case 6: SetNice(task); break;
    case 7: Confine(task, sketch.cpus); break;
    case 8:
      if (!any_cpus_) break;
      sketch.cpus = static_cast<int>(random_.Between(1, std::max(kMaxCpusTried, base_.cpus)));
      for (SketchTask& each : sketch.tasks) {
        if (each.keys.erase("cpus") > 0) Confine(each, sketch.cpus);
      }
      break;
    case 9:
      if (OneIn(2)) {
        Link(sketch);
      } else if (task.keys.erase("start") == 0) {
        task.keys["start"] = "\"" + Length() + "\"";
      }
      break;
    case 10:
    case 11: ChangeSteps(task); break;
    default: ChangeLength(sketch);
  }
}

void Mutator::ChangeSteps(SketchTask& task) {
  std::vector<std::string>& steps = task.steps;
  std::string& step = AnyOf(steps);
  const auto place = steps.begin() + (&step - steps.data());
  const bool roomy = steps.size() < kMaxStepsAdded;
  switch (random_.Between(0, 5)) {
    case 0:
      if (std::ranges::none_of(steps, IsLinked)) steps = Program();
      break;
    case 1:
      if (roomy) steps.insert(place, Pause());
      break;
    case 2:
      if (roomy) steps.insert(place, "run " + Length());
      break;
    case 3:
      if (steps.size() > 1 && !IsLinked(step)) steps.erase(place);
      break;
    default:
      if (!IsLinked(step)) step = step.starts_with("run ") ? "run " + Length() : Pause();
  }
}

// By up to three times, or by a little.
void Mutator::ChangeLength(Sketch& sketch) {
  int64_t lengths = 0;
  ChangeLengths(sketch, [&](Duration length) {
    ++lengths;
    return length;
  });
  int64_t chosen = random_.Between(0, std::max<int64_t>(0, lengths - 1));
  const int64_t percent = random_.Between(105, OneIn(2) ? 300 : 130);
  const bool longer = OneIn(2);
  ChangeLengths(sketch, [&](Duration length) {
    if (chosen-- != 0) return length;
    const Duration changed = Rounded(longer ? length / 100 * percent : length / percent * 100, 2);
    return std::clamp(changed, std::min(length, kShortestLength), std::max(length, kLongestLength));
  });
}

void Mutator::SetNice(SketchTask& task) {
  const int64_t old_nice = ParseInteger(task.keys["nice"]).value_or(0);
  const int64_t nice = OneIn(2) ? random_.Between(kStrongestNice, kWeakestNice - 1)
                                : std::clamp<int64_t>(old_nice + random_.Between(-3, 3),
                                                      kStrongestNice, kWeakestNice - 1);
  task.keys["nice"] = absl::StrCat(nice);
  if (nice == 0 || OneIn(5)) task.keys.erase("nice");
}

void Mutator::Confine(SketchTask& task, int cpus) {
  task.keys.erase("cpus");
  const int64_t first = random_.Between(0, cpus - 1);
  const int64_t last = OneIn(2) ? first : random_.Between(first, cpus - 1);
  if (last - first + 1 < cpus)
    task.keys["cpus"] =
        first == last ? absl::StrCat("[", first, "]") : absl::StrCat("\"", first, "-", last, "\"");
}

// One task wakes another through a pipe, and may wait for an answer.
void Mutator::Link(Sketch& sketch) {
  SketchTask& writer = AnyOf(sketch.tasks);
  SketchTask& reader = AnyOf(sketch.tasks);
  if (&writer == &reader || std::max(writer.steps.size(), reader.steps.size()) >= kMaxStepsAdded)
    return;
  const std::string pipe = absl::StrCat("p", random_.Between(0, 99));
  for (SketchTask* task : {&writer, &reader})
    std::ranges::replace(task->steps, "run forever", "run " + Length());
  writer.steps.push_back("write " + pipe);
  reader.steps.insert(reader.steps.begin(), "read " + pipe);
  if (OneIn(2)) return;
  writer.steps.push_back("read " + pipe + "back");
  reader.steps.push_back("write " + pipe + "back");
}

}  // namespace plugsched
