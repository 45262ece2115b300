// The written form of steps, and of the values in steps. input/step_parser.h reads this form.
#pragma once

#include <string>
#include <vector>

#include "framework/model/workload.h"

namespace plugsched {

// "5ms", "1ms..5ms", "exp 5ms", "forever", or one of the workload's distributions.
std::string SpanText(const Span& span, const Workload& workload);

// An array and an index, such as "inbox[i+1]".
std::string IndexText(const ObjectIndex& index);

// "batch", "fifo 10" or "deadline 2ms 10ms 10ms".
std::string PolicyText(Policy policy);

// "0-3,6", or "all" for an empty list.
std::string CpuListText(const std::vector<Cpu>& cpus);

// The name by which steps refer to the object at `index`. A step can only hold a name that is one
// word, so any other name, which an rt-app file may give, is made into one.
std::string ObjectWord(const std::string& name, int index);

// Returns one text, such as "run 5ms". A step that changes several properties gives one text for
// each property, and the start or end of a loop gives none.
std::vector<std::string> StepTexts(const Step& step, const Workload& workload);

}  // namespace plugsched
