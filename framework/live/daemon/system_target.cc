#include "framework/live/daemon/system_target.h"

#include <algorithm>
#include <functional>

#include "framework/model/status.h"
#include "framework/model/text.h"
#include "framework/os/plugin_activity.h"

namespace plugsched {
namespace {

// The core keeps a little memory for every task that has exited, so the daemon restarts the core
// and the plugin after this many exits.
constexpr int kMaxExitedTasks = 500'000;
constexpr size_t kMaxThreadsListed = 1000;

}  // namespace

TaskId SystemTarget::AddTask(Core& core, const ThreadEvent& creation, TaskId parent) {
  const TaskId task = CommandTarget::AddTask(core, creation, parent);
  threads_[task] = creation.thread;
  if (++tasks_added_ % kMaxThreadsListed == 0)
    std::erase_if(threads_, [&](const auto& entry) { return !core.IsLiving(entry.first); });
  return task;
}

bool SystemTarget::ShouldStop() const {
  return tasks_added_ - std::ssize(threads_) > kMaxExitedTasks || !driver_.Health().ok();
}

// Nothing is scheduled while the daemon answers a request, so unprivileged users may take at most a
// tenth of the daemon's time.
bool SystemTarget::HandleInput(Core& core) {
  socket_.AnswerOne(
      [&](const std::vector<std::string>& words, uid_t sender) -> absl::StatusOr<std::string> {
        const bool privileged = sender == options_.privileged_user;
        if (words.front() == "set")
          return privileged ? Set(words) : BadInput("only root can change the scheduler");
        const Time start = MonotonicNow();
        if (!privileged && start < busy_until_) return BadInput("the daemon is busy; ask again");
        std::string answer = options_.format_status(Status(core), words.back() == "json");
        if (!privileged) busy_until_ = start + 10 * (MonotonicNow() - start);
        return answer;
      });
  // A `set` request may have tried another plugin, which must not be blamed for a later crash.
  if (PluginActivity* activity = SharedActivity()) activity->SetPlugin(current_.plugin.name());
  return !successor_;
}

absl::StatusOr<std::string> SystemTarget::Set(const std::vector<std::string>& words) {
  PS_ASSIGN_OR_RETURN(const SchedulerChange change,
                      options_.parse_set({words.begin() + 1, words.end()}));
  SchedulerChoice next = current_;
  if (change.selector) {
    PS_ASSIGN_OR_RETURN(next.plugin, FindPlugin(*change.selector));
    next.tunables.clear();
  }
  const std::vector<Setting> tunables = TunablesOf(next.plugin.name(), change.tunables);
  if (tunables.size() < change.tunables.size())
    return BadInput("only the tunables of ", next.plugin.name(), " can be set now");
  for (const Setting& tunable : tunables) {
    std::erase_if(next.tunables, [&](const Setting& old) { return old.name == tunable.name; });
    next.tunables.push_back(tunable);
  }
  PS_RETURN_IF_ERROR(CheckChoice(next, options_));
  successor_ = next;
  return "";
}

DaemonStatus SystemTarget::Status(Core& core) const {
  struct Candidate {
    TaskId task;
    Tid thread;
    TaskAccount account;
  };
  std::vector<Candidate> busiest;
  for (const auto& [task, thread] : threads_) {
    if (!core.IsLiving(task)) continue;
    busiest.push_back({task, thread, core.task(task).account});
    // Closing the copy of the account adds the time that the task has spent in its present state.
    busiest.back().account.Enter(RunState::kGone, core.now());
  }
  std::ranges::stable_sort(busiest, std::greater(),
                           [](const Candidate& candidate) { return candidate.account.run(); });
  busiest.resize(std::min(busiest.size(), kMaxThreadsListed));

  DaemonStatus status{.scheduler = current_.plugin.name(),
                      .tunables = core.plugin().tunables(),
                      .cpus = static_cast<int>(options_.topology.size()),
                      .elapsed = core.now(),
                      .rescues = driver_.rescues()};
  for (const auto& [task, thread, account] : busiest) {
    status.threads.push_back({thread, core.NameOf(task), core.task(task).view.nice,
                              core.PriorityOf(task), account.run(), account.wait(), account.sleep(),
                              account.dispatches(), account.migrations()});
  }
  return status;
}

}  // namespace plugsched
