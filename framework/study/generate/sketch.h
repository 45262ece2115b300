// A workload as pieces of its own text: easy to generate, to cut down and to save.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "framework/model/time.h"

namespace plugsched {

// Values are written as in TOML.
using SketchKeys = std::map<std::string, std::string>;

struct SketchTask {
  std::string name;
  int count = 1;  // 0 for one that is only forked; it is left out if nothing does
  SketchKeys keys;
  std::vector<std::string>
      steps;  // each is one step; or several that go together, split by "; "; or a TOML value
};

struct Sketch {
  int cpus = 1;
  std::vector<SketchTask> tasks;
  SketchKeys machine;
  SketchKeys keys;  // at the top of the file

  std::string Toml() const;

  // The tasks at the start, and one for each kind that is forked.
  int TaskCount() const;
};

// Uses every step and every part of the machine model, on 1 to 64 CPUs. Its work has an end.
Sketch RandomSketch(uint64_t seed);

// Replaces each length of time in the tasks, in the order of the text.
void ChangeLengths(Sketch& sketch, const std::function<Duration(Duration)>& change);

// Cuts a sketch down for as long as `still_shows` holds of it, or until that has been asked
// `budget` times. `still_shows` must say no to a sketch that is not a valid workload.
Sketch Shrink(Sketch sketch, const std::function<bool(const Sketch&)>& still_shows, int budget);

}  // namespace plugsched
