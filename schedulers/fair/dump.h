// Describes the queues of each CPU for a person, with a cgroup's members indented beneath it.
#pragma once

#include <string>
#include <vector>

#include "plugsched/sdk.h"
#include "schedulers/fair/hierarchy.h"

namespace plugsched::fair {

inline constexpr int kMaxDumpedMembers = 16;  // for each queue

template <class Queue>
std::string DumpMembers(const Queue& queue, const std::string& indent) {
  std::string text;
  const auto list = [&](const typename Queue::TaskType& entity, const char* state) {
    text += sdk::Text(indent, entity.name(), state, ": weight ", entity.weight.value(), ", util ",
                      queue.PresentUtil(entity), ", ", queue.Describe(entity), "\n");
    if (entity.is_cgroup())
      text += DumpMembers(static_cast<const Queue&>(entity.branch->queue()), indent + "  ");
  };
  if (queue.running() != nullptr) list(*queue.running(), " (running)");
  const auto* entity = queue.order().first();
  for (int left = kMaxDumpedMembers; entity != nullptr && left > 0; --left) {
    list(*entity, entity->delayed ? " (delayed)" : "");
    entity = Queue::Order::After(*entity);
  }
  if (entity != nullptr) text += sdk::Text(indent, "... ", queue.members(), " in all\n");
  return text;
}

template <class Queue, class Cgroups>
std::string DumpCpus(const System& system, const Cgroups& cgroups) {
  // A throttled cgroup is not a member of its parent's queue, so it is listed apart.
  std::vector<std::string> throttled(system.cpu_count());
  for (const auto& cgroup : cgroups) {
    for (const auto& [cpu, node] : cgroup.nodes) {
      if (node.branch.throttled() && node.queue.members() > 0)
        throttled[cpu] += "  " + cgroup.name + " (throttled)\n" + DumpMembers(node.queue, "    ");
    }
  }
  std::string text;
  for (Cpu cpu = 0; cpu < system.cpu_count(); ++cpu) {
    if (system.queue(cpu).idle() && throttled[cpu].empty()) continue;
    const Queue& root = Hierarchy<Queue>::RootOf(system.queue(cpu));
    text += sdk::Text("CPU ", cpu, ": ", root.Describe(), "\n", DumpMembers(root, "  "),
                      throttled[cpu]);
  }
  return text;
}

}  // namespace plugsched::fair
