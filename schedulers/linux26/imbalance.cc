#include "schedulers/linux26/imbalance.h"

#include <algorithm>
#include <utility>

namespace plugsched::linux26 {
namespace {

struct GroupLoad {
  int64_t load;
  int64_t power;
};

// A group does no more work for having more than one task's load.
int64_t Throughput(GroupLoad first, GroupLoad second) {
  return (first.power * std::min(kTaskLoad, first.load) +
          second.power * std::min(kTaskLoad, second.load)) /
         kTaskLoad;
}

bool OneMoveAddsThroughput(GroupLoad busiest, GroupLoad local) {
  constexpr int64_t kScaledTask = kTaskLoad * kTaskLoad;
  const int64_t lost = kScaledTask / busiest.power;
  const int64_t gained = std::min(busiest.load * busiest.power, kScaledTask) / local.power;
  return Throughput({std::max<int64_t>(0, busiest.load - lost), busiest.power},
                    {local.load + gained, local.power}) > Throughput(busiest, local);
}

// Neither group is to pass the mean, and the busiest is to keep one task's load.
int64_t TasksWanted(GroupLoad busiest, GroupLoad local, int64_t mean_load) {
  const int64_t spare = (busiest.load - std::max(mean_load, kTaskLoad)) * busiest.power;
  const int64_t room = (mean_load - local.load) * local.power;
  const int64_t load_to_move = std::min(spare, room) / kTaskLoad;
  if (load_to_move >= kTaskLoad) return load_to_move / kTaskLoad;
  const bool two_tasks_apart = busiest.load - local.load >= 2 * kTaskLoad;
  return two_tasks_apart || OneMoveAddsThroughput(busiest, local) ? 1 : 0;
}

}  // namespace

ImbalanceFinder::ImbalanceFinder(const Domains& domains, const Loads& loads)
    : domains_(domains), loads_(loads), saved_(domains.cores().size() / kCoresPerBlock) {}

[[gnu::flatten]] Imbalance ImbalanceFinder::Search(const Domain& domain, Mode mode) {
  const Gauge gauge{domain.rules->balance_index[static_cast<int>(mode)], mode};
  const Survey others = SurveyOthers(domain, gauge);
  if (others.busiest == nullptr) return {};

  const int64_t local_sum = loads_.HighSum(domain.local(), gauge);
  const int64_t local_power = domain.local().power;
  const GroupLoad local{PerUnitPower(local_sum, local_power), local_power};
  const GroupLoad busiest{others.busiest_load, others.busiest->power};
  const int64_t mean_load = PerUnitPower(others.sum + local_sum, others.power + local_power);
  if (mean_load <= local.load) return {};
  if (100 * busiest.load <= domain.rules->threshold_percent * local.load) return {};

  const int64_t tasks = TasksWanted(busiest, local, mean_load);
  return tasks == 0 ? Imbalance{} : Imbalance{tasks, BusiestCpu(*others.busiest, mode)};
}

// In cyclic order from the local group, which decides ties.
ImbalanceFinder::Survey ImbalanceFinder::SurveyOthers(const Domain& domain, Gauge gauge) {
  Survey survey;
  for (const std::span<const Group> groups :
       {domain.groups.subspan(domain.local_index + 1), domain.groups.first(domain.local_index)}) {
    domain.tier == Tier::kProcessors ? ScanCores(groups, gauge, survey)
                                     : Scan(groups, gauge, survey);
  }
  return survey;
}

void ImbalanceFinder::Survey::Include(const Survey& later) {
  sum += later.sum;
  power += later.power;
  if (later.busiest_load > busiest_load) {
    busiest = later.busiest;
    busiest_load = later.busiest_load;
  }
}

void ImbalanceFinder::Scan(std::span<const Group> groups, Gauge gauge, Survey& survey) const {
  Survey found = survey;
  for (const Group& group : groups) {
    const int64_t sum = loads_.LowSum(group, gauge);
    const int64_t load = sum > group.power ? PerUnitPower(sum, group.power) : 0;
    found.Include({sum, group.power, &group, load > kTaskLoad ? load : 0});
  }
  survey = found;
}

// The same as Scan, but whole blocks that have not changed are not read again.
void ImbalanceFinder::ScanCores(std::span<const Group> cores, Gauge gauge, Survey& survey) {
  const std::span<const Group> all = domains_.cores();
  const int begin = static_cast<int>(cores.data() - all.data());
  const int end = begin + static_cast<int>(cores.size());
  const int first_block = (begin + kCoresPerBlock - 1) / kCoresPerBlock;
  const int end_block = end / kCoresPerBlock;
  if (first_block >= end_block) {
    Scan(cores, gauge, survey);
    return;
  }

  Scan(cores.first(first_block * kCoresPerBlock - begin), gauge, survey);
  for (int block = first_block; block < end_block; ++block) {
    SavedSurvey& saved = saved_[block][static_cast<int>(gauge.mode)];
    if (saved.revision != loads_.RevisionOf(block)) {
      saved = {.revision = loads_.RevisionOf(block)};
      Scan(all.subspan(block * kCoresPerBlock, kCoresPerBlock), gauge, saved.survey);
    }
    survey.Include(saved.survey);
  }
  Scan(cores.last(end - end_block * kCoresPerBlock), gauge, survey);
}

Cpu ImbalanceFinder::BusiestCpu(const Group& group, Mode mode) const {
  return std::ranges::max(
      group.cpus, {}, [&](Cpu cpu) { return std::pair(loads_.Low(cpu, {.mode = mode}), -cpu); });
}

}  // namespace plugsched::linux26
