// Defines the options that several verbs share, so that each is named and described once.
#pragma once

#include <vector>

#include "tools/plugsched/verb.h"

namespace plugsched {

Option SchedulerOption();
Option SchedulersOption();
Option HzOption();
Option JobsOption();
Option SeedsOption();
Option VariantOption();
Option ParamOption();
Option WhatIfOption();
Option WarmupOption();
Option TimeoutOption();
Option InProcessOption();
Option NoWorkloadPluginsOption();
Option HtmlOption();
Option TraceOption();
Option RecordedOption();

// --goal, --max-seeds and --margin.
std::vector<Option> RankingOptions();

// --tree and --background.
std::vector<Option> TraceReadingOptions();

// --timeout and --in-process.
std::vector<Option> IsolationFlags();

// The options that apply to any workload, such as --cpus, --duration and --seed.
std::vector<Option> MachineAndRunOptions();

// The options of every verb that simulates one workload file: those above, and others like --param.
std::vector<Option> SimulationOptions();

// --all-tasks, --top, --dump-at, --html and --trace.
std::vector<Option> RunViewOptions();

std::vector<Option> Joined(const std::vector<std::vector<Option>>& lists);

}  // namespace plugsched
