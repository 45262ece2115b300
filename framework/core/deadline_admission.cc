#include "framework/core/deadline_admission.h"

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"
#include "framework/model/text.h"

namespace plugsched {
namespace {

int64_t BandwidthOf(const Task& task) {
  return plugsched::BandwidthOf(task.policy.reservation.runtime, task.policy.reservation.period);
}

std::string InCpus(int64_t bandwidth) {
  return absl::StrFormat("%.4g", static_cast<double>(bandwidth) / (1 << kBandwidthBits));
}

}  // namespace

DeadlineAdmission::DeadlineAdmission(Bandwidth limit, const CpuTable& cpus)
    : limit_(limit), cpu_count_(cpus.size()) {
  for (const Cpu cpu : cpus.all()) total_capacity_ += cpus[cpu].view.capacity;
}

// A task has only one part, so a new reservation replaces one that is still being freed.
void DeadlineAdmission::Reserve(const Task& task) {
  if (const auto old = being_freed_.extract({task.bandwidth_freed_at, task.id()}))
    reserved_ -= old.mapped();
  reserved_ += BandwidthOf(task);
}

// A task that has run ahead of its rate keeps its bandwidth until the rate has caught up with it.
void DeadlineAdmission::Free(Task& task, Time now, bool keeps_deadline_policy) {
  const DeadlineBudget& budget = task.deadline.budget;
  const Duration lead(
      static_cast<int64_t>(absl::int128(budget.left.count()) * budget.reservation.period.count() /
                           budget.reservation.runtime.count()));
  const Time zero_lag = budget.deadline - lead;
  if (keeps_deadline_policy || zero_lag <= now) {
    reserved_ -= BandwidthOf(task);
  } else {
    task.bandwidth_freed_at = zero_lag;
    being_freed_[{zero_lag, task.id()}] = BandwidthOf(task);
  }
}

absl::Status DeadlineAdmission::Check(const Task& task, Time now, bool has_fair_server) {
  if (task.view.restricted != 0) {
    return BadInput("the deadline task ", Quoted(task.view.name),
                    " must be allowed on every CPU, as Linux requires under a realtime_limit");
  }
  while (!being_freed_.empty() && being_freed_.begin()->first.first <= now)
    reserved_ -= being_freed_.extract(being_freed_.begin()).mapped();
  const int64_t servers =
      has_fair_server
          ? cpu_count_ * plugsched::BandwidthOf(limit_.period - limit_.quota, limit_.period)
          : 0;
  const int64_t room =
      plugsched::BandwidthOf(limit_.quota, limit_.period) * total_capacity_ / PS_FULL_CAPACITY -
      servers;
  if (reserved_ <= room) return absl::OkStatus();
  return BadInput("at ", FormatDuration(now), " the deadline task ", Quoted(task.view.name),
                  " does not fit: deadline tasks would reserve ", InCpus(reserved_),
                  " CPUs, but realtime_limit = \"", limit_.Text(), "\" leaves them ",
                  InCpus(std::max<int64_t>(0, room)),
                  servers > 0 ? " beside the fair servers" : "");
}

}  // namespace plugsched
