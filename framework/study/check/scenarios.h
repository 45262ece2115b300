// The directed scenarios of `check`. Each aims at one thing that plugins get wrong.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "framework/model/result.h"
#include "framework/study/generate/sketch.h"

namespace plugsched {

struct Scenario {
  std::string name;
  std::vector<Sketch> sketches;

  // What is weak in a run that broke no rule; or "".
  std::function<std::string(const RunResult&)> weakness;
};

std::vector<Scenario> DirectedScenarios();

}  // namespace plugsched
