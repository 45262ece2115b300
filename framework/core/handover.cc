// Changes the plugin in mid-run. Each task keeps its state and its accounting. The new instance
// sees each task as if it had just been created, with no parent.
#include "framework/core/core.h"
#include "framework/model/status.h"

namespace plugsched {

absl::Status Core::HandOver(const Plugin& plugin, const std::vector<Setting>& tunables,
                            const AttributeSource& attributes_of) {
  PS_RETURN_IF_ERROR(status());
  std::vector<Task*> living;
  for (int index = 0; index < tasks_.created(); ++index) {
    Task* task = tasks_.Find(static_cast<TaskId>(index));
    if (task == nullptr) continue;
    task->known_to_plugin = task->state() != RunState::kGone;
    if (!task->known_to_plugin) continue;
    living.push_back(task);
    // Tasks ahead of the plugin run on. Tasks behind it stop, since the new plugin may want them.
    if (task->ahead_of_plugin()) continue;
    if (task->running()) {
      TakeOffCpu(*task, RunState::kRunnable);
      cpus_.RequestPick(task->view.cpu, PS_PICK_VACATED);
    }
    const bool was_parked = LeaveQuota(*task);
    if (task->behind_plugin() && task->runnable() && !was_parked) UnqueueFromClass(*task);
  }

  AddNewTexts(plugin_->warnings(), plugin_warnings_);
  plugin_.reset();
  clock_.Restart();
  for (const Cpu cpu : cpus_.all()) cpus_.SetTicksWhenIdle(cpu, false);
  plugin_ = NewInstance(plugin);
  StartRealtimeLimit();
  PS_RETURN_IF_ERROR(plugin_->Start(tunables));
  IntroduceCgroups();

  for (Task* task : living) {
    PS_ASSIGN_OR_RETURN(const std::vector<AttributeValue> given, attributes_of(task->id()));
    task->attributes.clear();
    SetInitialAttributes(*task, given);
    task->view.storage = ClearStorage(task->storage, plugin_->hooks().task_size);
    Introduce(*task, TaskId::kNone);
    OnLenderChanged(task->view);
  }
  for (const Cpu cpu : cpus_.all()) {
    if (cpus_[cpu].view.taken != 0)
      plugin_->Call("cpu_taken", plugin_->hooks().cpu_taken, &cpus_[cpu].view);
  }
  for (Task* task : living) {
    if (task->runnable() && !task->ahead_of_plugin()) Admit(*task, {});
  }
  for (Task* task : living) {
    if (!task->loans.empty()) NotifyOfLenders(*task);
  }
  return status();
}

}  // namespace plugsched
