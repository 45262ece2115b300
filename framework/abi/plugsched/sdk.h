// The header-only C++20 SDK over plugsched/abi.h, whose comments are the reference for every hook.
//
//   namespace sdk = plugsched::sdk;
//
//   struct Task : sdk::Task { int64_t slice_left = 0; };
//
//   class Mine final : public sdk::Scheduler<Task> {
//    public:
//     static constexpr sdk::About kAbout{.name = "mine", .summary = "My first scheduler"};
//     using Scheduler::Scheduler;
//     void Enqueue(Task& task, const ps_enqueue_event& event) override;
//     void Dequeue(Task& task, const ps_dequeue_event& event) override;
//     Task* Pick(sdk::Cpu cpu, Task* current, uint32_t reason) override;
//   };
//
//   const ps_plugin* plugsched_entry() { return sdk::TableOf<Mine>(); }
#pragma once

#include "plugsched/abi.h"
#include "plugsched/sdk/cgroup.h"
#include "plugsched/sdk/cpu_set.h"
#include "plugsched/sdk/priority_queues.h"
#include "plugsched/sdk/queue.h"
#include "plugsched/sdk/scheduler.h"
#include "plugsched/sdk/services.h"
#include "plugsched/sdk/table.h"
#include "plugsched/sdk/task.h"
#include "plugsched/sdk/text.h"
#include "plugsched/sdk/ticks.h"
#include "plugsched/sdk/tunable.h"
