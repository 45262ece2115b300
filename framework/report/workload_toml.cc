#include "framework/report/workload_toml.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "framework/model/barrier_size.h"
#include "framework/report/step_text.h"
#include "framework/report/table.h"

namespace plugsched {
namespace {

// The entries of one TOML table, each written as `key = value`.
class TomlEntries {
 public:
  template <class Value>
  void Add(const std::string& key, const Value& value) {
    entries_.push_back(absl::StrCat(key, " = ", value));
  }
  void AddString(const std::string& key, std::string_view text) { Add(key, TomlString(text)); }

  bool empty() const { return entries_.empty(); }
  std::string Lines() const { return empty() ? "" : absl::StrJoin(entries_, "\n") + "\n"; }
  std::string Inline() const {
    return empty() ? "{}" : "{ " + absl::StrJoin(entries_, ", ") + " }";
  }

 private:
  std::vector<std::string> entries_;
};

std::string TomlList(const std::vector<std::string>& values) {
  return "[" + absl::StrJoin(values, ", ") + "]";
}

std::string TomlKey(const std::string& name) {
  const bool bare = !name.empty() && std::ranges::all_of(name, [](char letter) {
    return absl::ascii_isalnum(letter) || letter == '_' || letter == '-';
  });
  return bare ? name : TomlString(name);
}

std::string RepeatValue(int64_t passes) {
  return passes == kForever ? "\"forever\"" : absl::StrCat(passes);
}

std::string SpeedValue(int64_t speed) {
  return absl::StrFormat("%.9g", static_cast<double>(speed) / kUnitSpeed);
}

// TOML allows each key once, and the last setting of a name is the one that takes effect.
std::vector<Setting> LastOfEachName(const std::vector<Setting>& settings) {
  std::vector<Setting> kept;
  std::set<std::string> names;
  for (size_t i = settings.size(); i-- > 0;) {
    if (names.insert(settings[i].name).second) kept.push_back(settings[i]);
  }
  std::ranges::reverse(kept);
  return kept;
}

// Rewrites a relative path to a plugin, so that it leads there from the folder of `file`.
std::string SelectorFrom(const std::string& file, const std::string& selector) {
  namespace fs = std::filesystem;
  const fs::path plugin = selector;
  const fs::path folder = fs::path(file).parent_path();
  std::error_code error;
  if (!plugin.has_parent_path() || plugin.is_absolute() || folder.empty() ||
      fs::is_other(file, error)) {
    return selector;
  }
  fs::path path = fs::absolute(plugin, error)
                      .lexically_normal()
                      .lexically_relative(fs::absolute(folder, error).lexically_normal());
  // Behind a symbolic link, ".." leads somewhere else than the names suggest.
  if (fs::weakly_canonical(folder / path, error) != fs::weakly_canonical(plugin, error))
    path = fs::proximate(plugin, folder, error);
  return path.has_parent_path() ? path : "." / path;
}

void AddScheduler(const std::optional<Setting>& scheduler, const std::vector<Setting>& tunables,
                  const std::string& file, TomlEntries& entries) {
  if (scheduler) entries.AddString("cpusched", SelectorFrom(file, scheduler->value));
  for (const Setting& tunable : LastOfEachName(tunables)) {
    entries.AddString(absl::StrCat("tunables.", TomlKey(SchedulerOf(tunable)), ".",
                                   TomlKey(tunable.name.substr(tunable.name.find('.') + 1))),
                      tunable.value);
  }
}

TomlEntries RunEntries(const Workload& workload, const TomlOptions& options) {
  const Workload defaults;
  TomlEntries entries;
  if (workload.duration) entries.AddString("duration", FormatDuration(*workload.duration));
  if (workload.warmup != defaults.warmup)
    entries.AddString("warmup", FormatDuration(workload.warmup));
  if (workload.hz != defaults.hz || options.from_trace) entries.Add("hz", workload.hz);
  if (workload.seed != defaults.seed) entries.Add("seed", workload.seed);
  if (workload.realtime_limit) entries.AddString("realtime_limit", workload.realtime_limit->Text());
  if (workload.deadline_hrtick) entries.Add("deadline_hrtick", "true");
  std::vector<std::string> awaited;
  for (const TaskSpec& task : workload.tasks) {
    if (task.ends_run) awaited.push_back(TomlString(task.name));
  }
  if (!awaited.empty()) entries.Add("until", TomlList(awaited));
  AddScheduler(workload.scheduler, workload.tunables, options.file, entries);
  std::vector<std::string> switches;
  for (const SchedulerSwitch& change : workload.switches) {
    TomlEntries table;
    table.AddString("at", FormatDuration(change.time));
    AddScheduler(change.scheduler, change.tunables, options.file, table);
    switches.push_back(table.Inline());
  }
  if (!switches.empty()) entries.Add("switch", TomlList(switches));
  return entries;
}

void AddDevices(const std::vector<Device>& devices, TomlEntries& entries) {
  std::set<std::string> names;
  for (const Device& device : devices) {
    if (!names.insert(device.name).second) continue;  // the first of a name hides the others
    TomlEntries table;
    if (device.depth != Device().depth) table.Add("depth", device.depth);
    if (device.speed != kUnitSpeed) table.Add("speed", SpeedValue(device.speed));
    entries.Add("device." + TomlKey(device.name), table.Inline());
  }
}

TomlEntries MachineEntries(const Machine& machine) {
  const Machine defaults;
  TomlEntries entries;
  entries.Add("cpus", machine.cpus);
  for (const auto& [key, size] : {std::pair{"cpus_per_core", &Machine::cpus_per_core},
                                  std::pair{"cpus_per_cache", &Machine::cpus_per_cache},
                                  std::pair{"cpus_per_node", &Machine::cpus_per_node}}) {
    if (machine.*size != defaults.*size) entries.Add(key, machine.*size);
  }
  if (machine.speeds.size() > 1) {
    std::vector<std::string> speeds(machine.cpus);
    for (Cpu cpu = 0; cpu < machine.cpus; ++cpu) speeds[cpu] = SpeedValue(machine.SpeedOf(cpu));
    entries.Add("speed", TomlList(speeds));
  } else if (machine.speeds != defaults.speeds) {
    entries.Add("speed", SpeedValue(machine.speeds.front()));
  }
  if (machine.smt_speed != kUnitSpeed) entries.Add("smt_speed", SpeedValue(machine.smt_speed));
  const auto add_time = [&](const char* key, Duration time, Duration implied) {
    if (time != implied) entries.AddString(key, FormatDuration(time));
  };
  add_time("switch_cost", machine.switch_cost, defaults.switch_cost);
  add_time("idle_exit", machine.idle_exit, defaults.idle_exit);
  add_time("core_refill", machine.core_refill, defaults.core_refill);
  add_time("cache_refill", machine.cache_refill, machine.core_refill);
  add_time("node_refill", machine.node_refill, machine.cache_refill);
  add_time("cache_lifetime", machine.cache_lifetime, defaults.cache_lifetime);
  AddDevices(machine.devices, entries);
  return entries;
}

// One element of a `do` list: a step, or a whole loop.
struct DoItem {
  std::string toml;
  bool ends_burst = false;
};

std::string OnOneLine(const std::vector<DoItem>& items) {
  return "[" +
         absl::StrJoin(items, ", ",
                       [](std::string* text, const DoItem& item) { *text += item.toml; }) +
         "]";
}

std::string OneLinePerBurst(const std::vector<DoItem>& items) {
  constexpr size_t kFullLine = kDefaultWidth - 20;
  std::string text = "[\n";
  size_t line_start = text.size();
  for (const DoItem& item : items) {
    absl::StrAppend(&text, text.size() == line_start ? "  " : " ", item.toml, ",");
    if (!item.ends_burst && &item != &items.back() && text.size() - line_start < kFullLine)
      continue;
    text += "\n";
    line_start = text.size();
  }
  return text + "]";
}

bool MayBlock(const Step& step) {
  constexpr std::array kWaits{Action::kSleep,  Action::kDisk, Action::kNet,
                              Action::kPeriod, Action::kTake, Action::kJoin};
  return std::ranges::count(kWaits, step.action) > 0;
}

// The reader starts a timer before a loop that has periods, so that step must not be written too.
bool IsAddedByReader(const std::vector<Step>& steps, size_t index) {
  if (steps[index].action != Action::kStartTimer) return false;
  int depth = 0;
  for (size_t i = index + 1; i < steps.size(); ++i) {
    if (steps[i].action == Action::kLoop) ++depth;
    if (steps[i].action == Action::kEndLoop) --depth;
    if (depth <= 0) break;
    if (depth == 1 && steps[i].action == Action::kPeriod) return true;
  }
  return false;
}

std::vector<DoItem> DoItems(const TaskSpec& task, const Workload& workload) {
  // Only an rt-app task can repeat 0 times.
  if (task.repeat == 0) return {{"\"run 0s\""}};
  std::vector<std::vector<DoItem>> open_lists(1);  // the task's own, then one for each open loop
  for (size_t i = 0; i < task.steps.size(); ++i) {
    const Step& step = task.steps[i];
    if (step.action == Action::kLoop) {
      open_lists.emplace_back();
    } else if (step.action == Action::kEndLoop) {
      TomlEntries loop;
      loop.Add("repeat", RepeatValue(task.steps[step.object].number));
      loop.Add("do", OnOneLine(open_lists.back()));
      open_lists.pop_back();
      open_lists.back().push_back({loop.Inline(), true});
    } else if (!IsAddedByReader(task.steps, i)) {
      for (const std::string& text : StepTexts(step, workload))
        open_lists.back().push_back({TomlString(text), MayBlock(step)});
    }
  }
  return open_lists.front();
}

std::string CpusValue(const std::vector<Cpu>& cpus, const TomlOptions& options) {
  if (options.from_trace && !cpus.empty()) return TomlString(absl::StrJoin(cpus, ","));
  return cpus.size() == 1 ? absl::StrCat("[", cpus.front(), "]") : TomlString(CpuListText(cpus));
}

TomlEntries CgroupEntries(const CgroupSpec& cgroup, const TomlOptions& options) {
  TomlEntries entries;
  if (cgroup.weight != kDefaultCgroupWeight) entries.Add("weight", cgroup.weight);
  if (cgroup.idle) entries.Add("idle", "true");
  if (cgroup.max) entries.AddString("max", cgroup.max->Text());
  if (cgroup.burst > Duration(0)) entries.AddString("burst", FormatDuration(cgroup.burst));
  if (!cgroup.cpus.empty()) entries.Add("cpus", CpusValue(cgroup.cpus, options));
  return entries;
}

TomlEntries TaskEntries(const TaskSpec& task, const Workload& workload,
                        const TomlOptions& options) {
  const Properties& properties = task.properties;
  TomlEntries entries;
  entries.AddString("name", task.name);
  if (!task.group.empty()) entries.AddString("group", task.group);
  if (task.IsForkedOnce()) {
    entries.Add("forked", "true");
  } else if (task.numbered || task.count != 1) {
    entries.Add("count", task.count);
  }
  if (task.count > 0 && task.start != Span())
    entries.AddString("start", SpanText(task.start, workload));
  if (task.kind != PS_KIND_PROCESS)
    entries.AddString("kind", task.kind == PS_KIND_THREAD ? "thread" : "kernel");
  if (properties.cgroup) entries.AddString("cgroup", *properties.cgroup);
  if (properties.nice) entries.Add("nice", *properties.nice);
  if (properties.policy) entries.AddString("policy", PolicyText(*properties.policy));
  if (properties.cpus) entries.Add("cpus", CpusValue(*properties.cpus, options));
  for (const Setting& attribute : LastOfEachName(properties.attributes))
    entries.AddString("attributes." + TomlKey(attribute.name), attribute.value);
  if (task.repeat != 0 && task.repeat != 1) entries.Add("repeat", RepeatValue(task.repeat));

  const std::vector<DoItem> items = DoItems(task, workload);
  const std::string line = OnOneLine(items);
  const bool fits = std::string_view("do = ").size() + line.size() <= kDefaultWidth;
  entries.Add("do", fits && !options.from_trace ? line : OneLinePerBurst(items));
  return entries;
}

// Writes a table for each object that a step uses, unless `describe` finds nothing to say of it.
// The reader refuses a table for an object that no step uses.
template <class Object, class Describe>
std::string ObjectTables(const Workload& workload, const char* kind,
                         const std::vector<Object>& objects, std::initializer_list<Action> uses,
                         Describe describe) {
  std::map<int, int> used;  // for each object, the index of a step that uses it as an array
  for (const TaskSpec& task : workload.tasks) {
    for (const Step& step : task.steps) {
      if (task.repeat != 0 && std::ranges::count(uses, step.action) > 0)
        used.emplace(step.object, step.index);
    }
  }
  std::map<std::string, TomlEntries> tables;
  for (const auto& [object, index] : used) {
    const ObjectIndex* array = index != kNoObject ? &workload.indexes[index] : nullptr;
    TomlEntries& entries =
        tables[array != nullptr ? array->array : ObjectWord(objects[object].name, object)];
    if (array != nullptr) entries.Add("count", array->count);
    describe(objects[object], object, entries);
  }
  std::string text;
  for (const auto& [name, entries] : tables) {
    if (!entries.empty())
      absl::StrAppend(&text, "\n[", kind, ".", TomlKey(name), "]\n", entries.Lines());
  }
  return text;
}

std::string AllObjectTables(const Workload& workload) {
  const std::vector<int64_t> implied_parties = DefaultBarrierSizes(workload);
  return absl::StrCat(
      ObjectTables(workload, "mutex", workload.mutexes, {Action::kLock},
                   [](const Mutex& mutex, int /*index*/, TomlEntries& entries) {
                     if (mutex.kernel) entries.Add("kernel", "true");
                     // A kernel mutex inherits priorities by default.
                     if (mutex.inherit != mutex.kernel)
                       entries.Add("inherit", mutex.inherit ? "true" : "false");
                   }),
      ObjectTables(workload, "semaphore", workload.semaphores, {Action::kPost, Action::kTake},
                   [](const Semaphore& semaphore, int /*index*/, TomlEntries& entries) {
                     if (semaphore.initial != 0) entries.Add("initial", semaphore.initial);
                   }),
      ObjectTables(workload, "barrier", workload.barriers, {Action::kBarrier},
                   [&](const Barrier& barrier, int index, TomlEntries& entries) {
                     if (barrier.parties != implied_parties[index] || !entries.empty())
                       entries.Add("parties", barrier.parties);
                   }),
      ObjectTables(workload, "pipe", workload.pipes, {Action::kWrite, Action::kRead},
                   [](const Pipe& pipe, int /*index*/, TomlEntries& entries) {
                     if (pipe.capacity != Pipe().capacity && pipe.capacity != Pipe::kUnlimited)
                       entries.Add("capacity", pipe.capacity);
                     if (pipe.socket) entries.Add("socket", "true");
                   }));
}

TomlEntries ArrivalsEntries(const Arrivals& arrivals, const Workload& workload) {
  TomlEntries entries;
  entries.AddString("name", workload.requests[arrivals.request].name);
  entries.AddString("every", SpanText(arrivals.every, workload));
  entries.AddString("into", arrivals.index == kNoObject
                                ? workload.pipes[arrivals.pipe].name
                                : IndexText(workload.indexes[arrivals.index]));
  return entries;
}

}  // namespace

std::string WorkloadToml(const Workload& workload, const TomlOptions& options) {
  std::string text = absl::StrCat(RunEntries(workload, options).Lines(), "\n[machine]\n",
                                  MachineEntries(workload.machine).Lines());
  for (const CgroupSpec& cgroup : workload.cgroups) {
    absl::StrAppend(&text, "\n[cgroup.", TomlString(cgroup.path), "]\n",
                    CgroupEntries(cgroup, options).Lines());
  }
  for (const Arrivals& arrivals : workload.arrivals)
    absl::StrAppend(&text, "\n[[arrivals]]\n", ArrivalsEntries(arrivals, workload).Lines());
  for (const TaskSpec& task : workload.tasks)
    absl::StrAppend(&text, "\n[[task]]\n", TaskEntries(task, workload, options).Lines());
  return text + AllObjectTables(workload);
}

}  // namespace plugsched
