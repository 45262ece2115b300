// Moves tasks into dispatch queues, and between them.
#include <cerrno>

#include "framework/scx/core.h"

namespace plugsched::scx {
namespace {

constexpr uint64_t kBytesOfQueue = 128;

}  // namespace

void Core::EnqueueTask(Task& task, uint64_t flags) {
  if (!task.direct_insertion && ops_[Hook::kEnqueue] != nullptr) {
    Call(Hook::kEnqueue, &task, {task.address, flags});
  } else if (!task.direct_insertion) {
    task.scx().slice = kDefaultSliceNs;
    task.direct_insertion = {&task, kDsqGlobal};
  }
  if (task.direct_insertion) {
    task.direct_insertion->flags |= flags;
    Insert(*task.direct_insertion, task.cpu());
    task.direct_insertion.reset();
  } else {
    task.is_in_custody = true;
    Explain(task, "ops.enqueue kept it in the scheduler's custody, in no dispatch queue");
  }
}

void Core::TakeFromScheduler(Task& task, uint64_t dequeue_flags) {
  if (std::exchange(task.is_in_custody, false))
    Call(Hook::kDequeue, &task, {task.address, dequeue_flags});
  if (task.queue != nullptr) task.queue->Remove(task);
}

[[gnu::noinline]] void Core::BufferInsertion(Task& task, uint64_t dsq_id, uint64_t flags) {
  if (FreeInsertionSlots() == 0)
    Eject("it inserted more than its dispatch_max_batch of ", max_batch_, " tasks at once");
  buffer_.push_back({&task, dsq_id, flags, caller_.name, vm_.site()});
}

[[gnu::noinline]] void Core::RefuseDirectInsertion(const Task& task) const {
  if (&task == caller_.subject) Eject("it inserted ", task.Name(), " twice");
  Eject("it inserted ", task.Name(), " while it was scheduling ", caller_.subject->Name());
}

void Core::CancelInsertion() {
  if (buffer_.empty()) Eject("it cancelled an insertion, but had made none");
  buffer_.pop_back();
}

void Core::FlushInsertions() {
  for (const Insertion& insertion : buffer_) {
    // A scheduler need not follow which tasks have left its custody, so those are skipped.
    if (std::exchange(insertion.task->is_in_custody, false)) Insert(insertion, here_);
    ++dispatched_;
  }
  buffer_.clear();
}

// `local_cpu` is the CPU that kDsqLocal stands for.
[[gnu::flatten, gnu::noinline]] void Core::Insert(const Insertion& insertion, Cpu local_cpu) {
  Task& task = *insertion.task;
  const uint64_t id = insertion.dsq_id;
  try {
    if (id == kDsqLocal) {
      InsertLocal(task, cpus_[local_cpu], insertion.flags);
    } else if ((id & kDsqLocalOn) == kDsqLocalOn) {
      InsertLocal(task, CheckedCpu(static_cast<int32_t>(id)), insertion.flags);
    } else if (DispatchQueue* queue =
                   id == kDsqGlobal ? &GlobalQueueOf(task.cpu()) : FindUserQueue(id)) {
      queue->Insert(task, insertion.flags);
    } else {
      Eject("it inserted ", task.Name(), " into ", DispatchQueue(id).Name(),
            ", which does not exist");
    }
  } catch (...) {
    failed_insertion_ = insertion;
    throw;
  }
  if (services_.listening != 0) ExplainInsertion(task, insertion.by);
}

void Core::InsertLocal(Task& task, CpuState& cpu, uint64_t flags) {
  if (cpu.id != task.cpu() && !task.allowed.Contains(cpu.id))
    Eject("it inserted ", task.Name(), " into ", cpu.local.Name(), ", where that task may not run");
  task.fields->cpu = cpu.id;
  cpu.local.Insert(task, flags);
  if (cpu.phase == PickPhase::kBalancing) return;
  Task* running = cpu.running();
  const bool preempts = (flags & kEnqPreempt) != 0 && running != nullptr && running != &task;
  if (preempts) {
    running->scx().slice = 0;
    Explain(*running, "its slice was ended by ", task.Name(),
            ", which was inserted with SCX_ENQ_PREEMPT");
  }
  if (preempts || cpu.is_idle) Reschedule(cpu);
}

[[gnu::cold, gnu::noinline]] void Core::ExplainInsertion(const Task& task, const char* by) const {
  const DispatchQueue& queue = *task.queue;
  const std::string place = queue.is_by_vtime()
                                ? absl::StrCat("at virtual time ", task.scx().dsq_vtime, " in ")
                            : queue.front() == &task ? "at the head of "
                                                     : "at the tail of ";
  Explain(task, by, " put it ", place, queue.Name(), ", with ", SliceText(task.scx().slice));
}

[[gnu::cold, gnu::noinline]] void Core::ExplainConsumption(const Task& task) const {
  const DispatchQueue& queue = *task.queue;
  Explain(task, "CPU ", here_, " took it from ", queue.Name(),
          queue.is_by_vtime() ? absl::StrCat(", at virtual time ", task.links.place.key) : "",
          ", with ", SliceText(task.scx().slice));
}

bool Core::ConsumeFrom(DispatchQueue& queue) {
  Task* task = queue.FirstAllowedOn(here_);
  if (task == nullptr) return false;
  if (services_.listening != 0) ExplainConsumption(*task);
  queue.Remove(*task);
  InsertLocal(*task, here(), 0);
  return true;
}

[[gnu::flatten]] bool Core::Consume(uint64_t dsq_id) {
  FlushInsertions();
  DispatchQueue* queue = FindUserQueue(dsq_id);
  if (queue == nullptr)
    Eject("it consumed ", DispatchQueue(dsq_id).Name(), ", which is not one that it has created");
  if (!ConsumeFrom(*queue)) return false;
  ++dispatched_;
  return true;
}

void Core::MoveQueuedTask(Task& task, uint64_t dsq_id, uint64_t flags) {
  task.queue->Remove(task);
  Insert({&task, dsq_id, flags, caller_.name, vm_.site()}, here_);
}

uint32_t Core::ReenqueueLocal() {
  // The scheduler may put the tasks straight back, so the queue is emptied first.
  std::vector<Task*> tasks;
  while (Task* task = here().local.front()) {
    here().local.Remove(*task);
    tasks.push_back(task);
  }
  const Caller outer = caller_;
  for (Task* task : tasks) EnqueueTask(*task, kEnqAgain);
  caller_ = outer;
  return static_cast<uint32_t>(tasks.size());
}

int Core::CreateQueue(uint64_t id, int node) {
  if ((id & kDsqBuiltIn) != 0 || node < kAnyNode || node >= idle_.node_count()) return -EINVAL;
  if (user_queues_.contains(id)) return -EEXIST;
  vm_.memory().Charge(kBytesOfQueue);
  queue_cache_[id % queue_cache_.size()] = &user_queues_.try_emplace(id, id).first->second;
  return 0;
}

void Core::DestroyQueue(uint64_t id) {
  const DispatchQueue* queue = FindUserQueue(id);
  if (queue == nullptr) return;
  if (!queue->empty())
    Eject("it destroyed ", queue->Name(), ", which holds ", queue->front()->Name());
  queue_cache_[id % queue_cache_.size()] = nullptr;
  user_queues_.erase(id);
  vm_.memory().Refund(kBytesOfQueue);
}

[[gnu::noinline]] DispatchQueue* Core::FindUncachedQueue(uint64_t id) {
  const auto found = user_queues_.find(id);
  if (found == user_queues_.end()) return nullptr;
  return queue_cache_[id % queue_cache_.size()] = &found->second;
}

}  // namespace plugsched::scx
