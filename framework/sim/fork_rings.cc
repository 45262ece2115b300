#include "framework/sim/fork_rings.h"

namespace plugsched {
namespace {

using Edges = std::vector<std::vector<int>>;

// Repeatedly clears from `left` each kind that has no edge from a remaining kind. What remains is
// the cycles, and the kinds that can be reached from a cycle.
void Peel(const Edges& edges, std::vector<bool>& left) {
  std::vector<int> arrivals(edges.size());
  for (const std::vector<int>& targets : edges) {
    for (const int target : targets) ++arrivals[target];
  }
  std::vector<int> peeled;
  for (int kind = 0; kind < std::ssize(edges); ++kind) {
    if (arrivals[kind] == 0) peeled.push_back(kind);
  }
  while (!peeled.empty()) {
    const int kind = peeled.back();
    peeled.pop_back();
    left[kind] = false;
    for (const int target : edges[kind]) {
      if (--arrivals[target] == 0) peeled.push_back(target);
    }
  }
}

enum class Towards : uint8_t { kChildren, kParents };

Edges ForksOf(const Workload& workload, Towards direction) {
  Edges edges(workload.tasks.size());
  for (int kind = 0; kind < std::ssize(edges); ++kind) {
    for (const Step& step : workload.tasks[kind].steps) {
      if (step.action != Action::kFork) continue;
      direction == Towards::kChildren ? edges[kind].push_back(step.object)
                                      : edges[step.object].push_back(kind);
    }
  }
  return edges;
}

}  // namespace

std::vector<bool> EndlesslyForkedTasks(const Workload& workload) {
  std::vector<bool> left(workload.tasks.size(), true);
  Peel(ForksOf(workload, Towards::kChildren), left);
  return left;
}

// A kind that lies on a path from one cycle to another also counts as self-forking.
std::vector<bool> SelfForkingTasks(const Workload& workload) {
  std::vector<bool> left = EndlesslyForkedTasks(workload);
  Peel(ForksOf(workload, Towards::kParents), left);
  return left;
}

}  // namespace plugsched
