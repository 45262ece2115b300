#include "framework/observe/placement.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "framework/model/metric.h"

namespace plugsched {
namespace {

// Every load balancer takes some time to react. Idle time is therefore reported only if its total
// is large, or if one episode is long.
constexpr Duration kLeastWaste = std::chrono::milliseconds(20);
constexpr int kLeastWastePercent = 2;
constexpr Duration kLongEpisode = std::chrono::milliseconds(100);

constexpr int64_t kLeastNeedlessMoves = 20;
constexpr int64_t kLeastNeedlessPercent = 10;

std::string PercentOf(int64_t part, int64_t whole) {
  return FormatValue(100 * static_cast<double>(part) / static_cast<double>(whole), Unit::kPercent);
}

}  // namespace

[[gnu::noinline]] void IdleCpuDetector::CountWaiter(const TaskHistory& task, int sign) {
  restricted_waiters_ += sign;
  for (const Cpu cpu : task.allowed) restricted_waiters_of_[cpu] += sign;
}

int IdleCpuDetector::WastedCpus() const {
  const int idle = history_.cpu_count() - history_.running();
  const int free_waiters = history_.waiting() - restricted_waiters_;
  if (free_waiters >= idle || restricted_waiters_ == 0) return std::min(idle, free_waiters);
  int wanted = 0;
  for (Cpu cpu = 0; cpu < history_.cpu_count(); ++cpu) {
    if (restricted_waiters_of_[cpu] > 0 && history_.IsIdle(cpu)) ++wanted;
  }
  return std::min(idle, free_waiters + std::min(wanted, restricted_waiters_));
}

// Like WastedCpus, but leaves out the waiting tasks that a limit may bar from the idle CPUs.
int IdleCpuDetector::WastedCpusBesideThrottles() const {
  const int most = WastedCpus();
  int usable = 0;
  int unseen = history_.waiting();
  // The newest tasks come first, because the oldest are the likeliest to have exited.
  for (const TaskHistory& task : std::views::reverse(history_.tasks())) {
    if (usable == most || unseen == 0) break;
    if (task.state != TaskHistory::State::kWaiting) continue;
    --unseen;
    if (!history_.MayBeBarred(task) && history_.IdleCpuFor(task) != kNoCpu) ++usable;
  }
  return usable;
}

[[gnu::noinline]] void IdleCpuDetector::AdvanceWithIdleCpus(Time from, Time until) {
  const int wasted = history_.throttled().empty() ? WastedCpus() : WastedCpusBesideThrottles();
  if (wasted == 0) {
    episode_began_ = kNever;
    return;
  }
  wasted_ += wasted * (until - from);
  episode_began_ = std::min(episode_began_, from);
  longest_episode_ = std::max(longest_episode_, until - episode_began_);
  // NoteExample searches all tasks, so the example is replaced only by a clearly longer episode.
  if (until - episode_began_ > example_length_ + example_length_ / 4) NoteExample(until);
}

void IdleCpuDetector::NoteExample(Time until) {
  example_length_ = until - episode_began_;
  for (const TaskHistory& task : history_.tasks()) {
    if (task.state != TaskHistory::State::kWaiting || history_.MayBeBarred(task)) continue;
    if (const Cpu cpu = history_.IdleCpuFor(task); cpu != kNoCpu) {
      example_ = {"idle_cpu",
                  episode_began_,
                  {task.name},
                  absl::StrCat("CPU ", cpu, " was idle while ", Printable(task.name), " waited")};
      return;
    }
  }
}

std::optional<Finding> IdleCpuDetector::Finish(Time end) const {
  const Duration capacity = end * history_.cpu_count();
  const bool adds_up = wasted_ >= std::max(kLeastWaste, capacity / 100 * kLeastWastePercent);
  if (!adds_up && longest_episode_ < kLongEpisode) return std::nullopt;
  Finding finding = example_;
  absl::StrAppend(&finding.message, "; in all, ", FormatRoughly(wasted_), " of CPU time (",
                  PercentOf(wasted_.count(), capacity.count()),
                  " of the machine's) went unused beside waiting work, for up to ",
                  FormatRoughly(longest_episode_), " at a stretch");
  return finding;
}

[[gnu::noinline]] void MigrationDetector::NoteMove(const Move& move) { moves_.push_back(move); }

[[gnu::noinline]] void MigrationDetector::CheckMoves(Time now) {
  const Topology& topology = history_.topology();
  for (const Move& move : moves_) {
    if (topology[move.to].capacity > topology[move.from].capacity ||
        !IsCoreIdle(move.from, move.to) || history_.MayBeBarred(history_[move.task])) {
      continue;
    }
    if (needless_++ > 0) continue;
    first_ = move;
    first_at_ = now;
  }
  moves_.clear();
}

bool MigrationDetector::IsCoreIdle(Cpu cpu, Cpu except) const {
  const Topology& topology = history_.topology();
  for (const int step : {-1, 1}) {
    for (Cpu sibling = cpu; sibling >= 0 && sibling < history_.cpu_count() &&
                            topology[sibling].core == topology[cpu].core;
         sibling += step) {
      if (sibling != except && !history_.IsIdle(sibling)) return false;
    }
  }
  return true;
}

std::optional<Finding> MigrationDetector::Finish() const {
  if (needless_ < kLeastNeedlessMoves || 100 * needless_ < kLeastNeedlessPercent * dispatches_) {
    return std::nullopt;
  }
  return Finding{
      "needless_migration",
      first_at_,
      {history_[first_.task].name},
      absl::StrCat(history_.NameOf(first_.task), " moved to CPU ", first_.to,
                   " although its own CPU ", first_.from, " was idle; so did ", needless_,
                   " dispatches in all (", PercentOf(needless_, dispatches_), ")")};
}

}  // namespace plugsched
