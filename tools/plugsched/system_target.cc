#include "tools/plugsched/system_target.h"

#include "framework/model/status.h"
#include "framework/report/run_data.h"
#include "framework/report/table.h"
#include "tools/plugsched/command_line.h"

namespace plugsched {
namespace {

// The core keeps a little of every task, so after this many it starts afresh.
constexpr int kMaxIntroduced = 500'000;
constexpr size_t kMaxTasksListed = 1000;

struct Listed {
  Tid thread;
  const Task* task;
  TaskAccount account;
};

}  // namespace

TaskId SystemTarget::AddTask(Core& core, const ThreadEvent& creation, TaskId parent) {
  const TaskId task = CommandTarget::AddTask(core, creation, parent);
  threads_[task] = creation.thread;
  if (++introduced_ % kMaxTasksListed == 0)
    std::erase_if(threads_, [&](const auto& entry) { return !core.IsLiving(entry.first); });
  return task;
}

bool SystemTarget::ShouldStop() const {
  return introduced_ - std::ssize(threads_) > kMaxIntroduced || !driver_.Health().ok();
}

// Nothing is scheduled while it answers, so others than root get a tenth of its time at most.
bool SystemTarget::HandleInput(Core& core) {
  socket_.AnswerOne(
      [&](const std::vector<std::string>& words, bool from_root) -> absl::StatusOr<std::string> {
        if (words.front() == "set")
          return from_root ? Set(words) : BadInput("only root can change the scheduler");
        const Time start = MonotonicNow();
        if (!from_root && start < rests_until_) return BadInput("the daemon is busy; ask again");
        std::string status = Status(core, words.back() == "json");
        if (!from_root) rests_until_ = start + 10 * (MonotonicNow() - start);
        return status;
      });
  return !successor_;
}

absl::StatusOr<std::string> SystemTarget::Set(const std::vector<std::string>& words) {
  PS_ASSIGN_OR_RETURN(const CommandLine request,
                      CommandLine::Parse(SetVerb(), {words.begin() + 1, words.end()}));
  Contender next = in_force_;
  if (const std::optional<std::string> selector = request.Last("cpusched")) {
    PS_ASSIGN_OR_RETURN(next.plugin, FindPlugin(*selector));
    next.tunables.clear();
  }
  const std::vector<Setting> tunables = TunablesOf(next.plugin.name(), request.tunables());
  if (tunables.size() < request.tunables().size())
    return BadInput("only the tunables of ", next.plugin.name(), " can be set now");
  for (const Setting& tunable : tunables) {
    std::erase_if(next.tunables, [&](const Setting& old) { return old.name == tunable.name; });
    next.tunables.push_back(tunable);
  }
  PS_RETURN_IF_ERROR(
      SettingsOf(next.plugin, next.tunables, setting_.machine, setting_.hz).status());
  successor_ = next;
  return "";
}

std::string SystemTarget::Status(Core& core, bool as_json) {
  std::vector<Listed> listed;
  for (const auto& [task, thread] : threads_) {
    if (!core.IsLiving(task)) continue;
    listed.push_back({thread, &core.task(task), core.task(task).account});
    listed.back().account.Enter(RunState::kGone, core.now());
  }
  std::ranges::stable_sort(listed, std::greater(),
                           [](const Listed& one) { return one.account.run(); });
  listed.resize(std::min(listed.size(), kMaxTasksListed));
  const std::vector<Tunable> tunables = core.plugin().tunables();
  if (as_json) {
    return JsonWriter::Document([&](JsonWriter& json) {
      json.Field("scheduler", in_force_.plugin.name());
      WriteTunables(json, tunables);
      json.Field("cpus", setting_.machine.cpus);
      json.Field("elapsed_ns", core.now());
      json.Field("rescues", driver_.rescues());
      json.Objects("tasks", listed, [&](const Listed& one) {
        json.Field("thread", one.thread);
        json.Field("name", core.NameOf(one.task->id()));
        json.Field("nice", one.task->view.nice);
        json.Field("priority", core.PriorityOf(one.task->id()));
        json.Field("run_ns", one.account.run());
        json.Field("wait_ns", one.account.wait());
        json.Field("sleep_ns", one.account.sleep());
        json.Field("dispatches", one.account.dispatches());
        json.Field("migrations", one.account.migrations());
      });
    });
  }
  std::string settings;
  for (const Tunable& tunable : tunables)
    absl::StrAppend(&settings, tunable.name, "=", tunable.Format(tunable.value), " ");
  std::vector<Row> rows{{"TASK", "THREAD", "PR", "NI", "CPU TIME", "WAIT", "SWITCHES", "MIGR"}};
  for (const auto& [thread, task, account] : listed) {
    rows.push_back({core.NameOf(task->id()), absl::StrCat(thread),
                    absl::StrCat(core.PriorityOf(task->id())), absl::StrCat(task->view.nice),
                    FormatRoughly(account.run()), FormatRoughly(account.wait()),
                    absl::StrCat(account.dispatches()), absl::StrCat(account.migrations())});
  }
  return absl::StrCat(in_force_.plugin.name(), " on ", Counted(setting_.machine.cpus, "CPU"),
                      ", for ", FormatRoughly(core.now()), "; ",
                      Counted(driver_.rescues(), "rescue"), " from the watchdog\n",
                      Wrapped("", settings, kDefaultWidth), "\n", Columns(rows, "<>"));
}

}  // namespace plugsched
