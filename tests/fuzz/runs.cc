// The core under a plugin that does whatever the input says, and the built-in plugins under any
// tunables. Both run random workloads.
#include <fuzzer/FuzzedDataProvider.h>

#include <array>
#include <limits>
#include <map>

#include "framework/model/random.h"
#include "framework/sim/simulator.h"
#include "framework/study/generate/edit.h"
#include "framework/study/generate/random_workload.h"
#include "tests/fuzz/fuzz.h"

namespace plugsched {
namespace {

// The table of a plugin has no place for it.
std::string puppet_script;

// It keeps to the rules but for one call in `rarity_`, so that runs get somewhere.
class Puppet {
 public:
  explicit Puppet(const ps_services& services)
      : services_(services),
        script_(reinterpret_cast<const uint8_t*>(puppet_script.data()), puppet_script.size()),
        random_(script_.ConsumeIntegral<uint16_t>()),
        rarity_(int64_t{1} << script_.ConsumeIntegralInRange(4, 20)) {
    if (Number(0, 3) == 0) services_.set_tick_rate(services_.core, Wild(Number(1, 3000)));
  }

  void Add(const ps_task* task) { tasks_[task->id] = task; }
  void Remove(const ps_task* task) { tasks_.erase(task->id); }

  void Act() {
    ps_core* core = services_.core;
    const int cpu = Wild(Number(0, services_.cpu_count - 1));
    switch (Number(0, 9)) {
      case 0:
      case 1: services_.reschedule(core, cpu, Wild(Number(PS_PICK_SOFT, PS_PICK_HARD))); break;
      case 2: services_.tick_when_idle(core, cpu, Number(0, 1)); break;
      case 3: services_.cancel_timer(core, Number(0, 3)); break;
      case 4: {
        const int64_t due = Wild(services_.clock->now_ns + Number(-1, 200) * 50'000);
        services_.set_timer(core, Number(0, 3), due);
        break;
      }
      default: break;
    }
  }

  void Enqueue(const ps_task& task) {
    for (int cpu = 0; cpu < services_.cpu_count; ++cpu) {
      if (!Allows(task, cpu) || services_.cpus[cpu]->current != nullptr) continue;
      services_.reschedule(services_.core, cpu, PS_PICK_SOFT);
      break;
    }
    Act();
  }

  ps_task_id Pick(const ps_pick_event& event) {
    Act();
    std::vector<ps_task_id> choices;
    for (const auto& [id, task] : tasks_) {
      const bool free = task->state == PS_TASK_WAITING || task == event.current;
      if ((free && Allows(*task, event.cpu)) || Slips()) choices.push_back(id);
    }
    if (choices.empty() || Number(0, 15) == 0) return PS_NO_TASK;
    return Wild(choices[Number(0, static_cast<int>(choices.size()) - 1)]);
  }

 private:
  static bool Allows(const ps_task& task, int cpu) {
    return (task.allowed.words[cpu / 64] >> (cpu % 64) & 1) != 0;
  }

  int Number(int low, int high) {
    return script_.remaining_bytes() > 0 ? script_.ConsumeIntegralInRange(low, high)
                                         : static_cast<int>(random_.Between(low, high));
  }

  bool Slips() { return random_.Between(1, rarity_) == 1; }

  template <class Whole>
  Whole Wild(Whole sound) {
    using Limits = std::numeric_limits<Whole>;
    const std::array<Whole, 6> wild{Limits::min(), -2, -1, 0, sound + 1, Limits::max()};
    return Slips() ? wild[Number(0, wild.size() - 1)] : sound;
  }

  const ps_services& services_;
  FuzzedDataProvider script_;
  Random random_;
  int64_t rarity_;
  std::map<ps_task_id, const ps_task*> tasks_;
};

Puppet& PuppetOf(void* self) { return *static_cast<Puppet*>(self); }

ps_plugin PuppetTable(uint8_t options) {
  const auto act = [](void* self, auto /*event*/) { PuppetOf(self).Act(); };
  // What a query answers must not depend on whether it is asked.
  const auto extreme = [](const void* /*self*/, const ps_task* task) {
    return std::array{INT32_MIN, -1, 0, 7, INT32_MAX}[task->id % 5];
  };
  ps_plugin table{
      .abi_version = PS_ABI_VERSION,
      .size = sizeof(ps_plugin),
      .name = "puppet",
      .flags = options & 1U,
      .create = [](const ps_services* services) -> void* { return new Puppet(*services); },
      .destroy = [](void* self) { delete &PuppetOf(self); },
      .pick = [](void* self, const ps_pick_event* event) { return PuppetOf(self).Pick(*event); },
      .enqueue = [](void* self,
                    const ps_enqueue_event* event) { PuppetOf(self).Enqueue(*event->task); },
      .dequeue = act,
      .tick = act,
      .timer = act,
      .task_created = [](void* self,
                         const ps_task_event* event) { PuppetOf(self).Add(event->task); },
      .task_released = [](void* self,
                          const ps_task_event* event) { PuppetOf(self).Remove(event->task); }};
  if ((options & 2) != 0) table.task_changed = act;
  if ((options & 4) != 0) table.task_exec = table.task_exited = table.task_reaped = act;
  if ((options & 8) != 0) table.cpu_taken = table.cpu_returned = act;
  if ((options & 16) != 0) table.priority = table.usage_estimate = extreme;
  if ((options & 32) != 0) {
    table.round_robin_quantum = [](const void* /*self*/, const ps_task* task) {
      return std::array<int64_t, 4>{INT64_MIN, 0, 100'000, INT64_MAX}[task->id % 4];
    };
  }
  return table;
}

Workload ScaledWorkload(FuzzedDataProvider& input) {
  Workload scaled = RandomWorkload(input.ConsumeIntegral<uint32_t>());
  // From nanoseconds to hours, so that a run's few hundred instants can reach far.
  const int shift = input.ConsumeIntegralInRange(-12, 20);
  ChangeLengths(scaled, [&](Duration length) {
    return Duration(shift < 0 ? length.count() >> -shift : length.count() << shift);
  });
  const absl::StatusOr<Workload> workload = ReadBack(scaled);
  Require(workload.ok(), workload.status().ToString());
  return *workload;
}

// The ends of a range are where arithmetic breaks.
std::string AnyValue(const Tunable& tunable, FuzzedDataProvider& input) {
  return tunable.Format(input.PickValueInArray(
      {tunable.min, tunable.max, input.ConsumeIntegralInRange(tunable.min, tunable.max)}));
}

}  // namespace

void FuzzCore(const std::string& bytes) {
  FuzzedDataProvider input(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  const Workload workload = ScaledWorkload(input);
  const ps_plugin table = PuppetTable(input.ConsumeIntegral<uint8_t>());
  puppet_script = input.ConsumeRemainingBytesAsString();
  const absl::Status status = Exercise(workload, *Plugin::FromTable(&table));
  if (!absl::IsAborted(status)) RequireSoundRefusal(status);
}

void FuzzPlugins(const std::string& bytes) {
  FuzzedDataProvider input(reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  const std::vector<Plugin>& plugins = BuiltInPlugins();
  const Plugin& plugin = plugins[input.ConsumeIntegral<uint8_t>() % plugins.size()];
  Workload workload = ScaledWorkload(input);
  workload.hz = input.PickValueInArray({1000, 1, 100, 300, kHighestTickRate});
  const PluginSettings known = *SettingsOf(plugin, {}, workload.machine, 1000);
  std::vector<Setting> tunables;
  for (const Tunable& tunable : known.tunables) {
    if (input.ConsumeBool()) tunables.push_back({tunable.name, AnyValue(tunable, input)});
  }
  for (TaskSpec& task : workload.tasks) {
    for (const Tunable& attribute : known.attributes) {
      if (!input.ConsumeBool()) continue;
      task.properties.attributes.push_back({attribute.name, AnyValue(attribute, input)});
    }
  }
  RequireSoundRefusal(Exercise(workload, plugin, tunables));
}

}  // namespace plugsched
