// Decides whether a CPU should pull tasks from another CPU in one of its domains, and how many.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "schedulers/linux26/loads.h"

namespace plugsched::linux26 {

struct Imbalance {
  bool balanced() const { return tasks == 0; }

  int64_t tasks = 0;
  Cpu source = kNoCpu;
};

class ImbalanceFinder {
 public:
  ImbalanceFinder(const Domains& domains, const Loads& loads);

  Imbalance Find(const Domain& domain, Mode mode) {
    return MayHaveBusyGroup(domain, mode) ? Search(domain, mode) : Imbalance{};
  }

 private:
  // The low estimates of some groups.
  struct Survey {
    void Include(const Survey& later);

    int64_t sum = 0;
    int64_t power = 0;
    const Group* busiest = nullptr;  // the first of the most loaded, if above one task's load
    int64_t busiest_load = 0;
  };
  struct SavedSurvey {
    int64_t revision = -1;
    Survey survey;
  };

  // Only a group above one task's load gives up tasks. Without weighting, that takes a core with
  // two tasks, so most searches need not be made.
  bool MayHaveBusyGroup(const Domain& domain, Mode mode) const {
    if (loads_.WeighsLoneTasks(mode)) return true;
    if (domain.tier != Tier::kSiblings) return loads_.AnyCoreShared();
    return loads_.TasksOnCoreOf(domain.local().cpus.front()) > 1;
  }

  Imbalance Search(const Domain& domain, Mode mode);
  void Scan(std::span<const Group> groups, Gauge gauge, Survey& survey) const;
  void ScanCores(std::span<const Group> cores, Gauge gauge, Survey& survey);
  Survey SurveyOthers(const Domain& domain, Gauge gauge);
  Cpu BusiestCpu(const Group& group, Mode mode) const;

  const Domains& domains_;
  const Loads& loads_;

  // For each block of cores. On a wide machine few blocks change between one search and the next.
  std::vector<std::array<SavedSurvey, kModes>> saved_;
};

}  // namespace plugsched::linux26
