// Shrink: tries ever smaller sketches, the boldest cuts first, and starts again after each success.
#include <algorithm>
#include <cstddef>
#include <set>

#include "framework/study/generate/sketch.h"

namespace plugsched {
namespace {

std::vector<int> SmallerThan(int number) {
  const std::set<int> smaller{1, 2, number / 2, number - 1};
  return {smaller.lower_bound(1), smaller.lower_bound(std::max(number, 1))};
}

// The same story on fewer CPUs needs its affinities to come along.
void MoveToFewerCpus(Sketch& sketch, int cpus) {
  sketch.cpus = cpus;
  sketch.machine.erase("speed");
  const auto renumber = [&](std::string& text, size_t from) {
    const size_t start = text.find_first_of("0123456789", from);
    if (start == std::string::npos || start > from + 1) return;
    const size_t end = std::min(text.find_first_not_of("0123456789-", start), text.size());
    text.replace(start, end - start, std::to_string(std::stoi(text.substr(start)) % cpus));
  };
  for (SketchTask& task : sketch.tasks) {
    if (task.keys.contains("cpus")) renumber(task.keys["cpus"], 0);
    for (std::string& step : task.steps) {
      if (step.starts_with("cpus ")) renumber(step, step.find(' '));
    }
  }
}

// One end of a pipe cannot go without the other.
void RemovePipe(Sketch& sketch, const std::string& pipe) {
  for (SketchTask& task : sketch.tasks) {
    std::erase_if(task.steps, [&](const std::string& step) {
      return step == "read " + pipe || step == "write " + pipe;
    });
  }
}

std::vector<Sketch> Cuts(const Sketch& sketch) {
  std::vector<Sketch> cuts;
  const auto cut = [&]() -> Sketch& { return cuts.emplace_back(sketch); };
  for (ptrdiff_t i = 0; i < std::ssize(sketch.tasks); ++i) {
    std::vector<SketchTask>& tasks = cut().tasks;
    tasks.erase(tasks.begin() + i);
  }
  for (const SketchTask& task : sketch.tasks) {
    for (const std::string& step : task.steps) {
      if (step.starts_with("read ")) RemovePipe(cut(), step.substr(step.find(' ') + 1));
    }
  }
  for (const int cpus : SmallerThan(sketch.cpus)) {
    cut().cpus = cpus;
    MoveToFewerCpus(cut(), cpus);
  }
  for (size_t i = 0; i < sketch.tasks.size(); ++i) {
    const SketchTask& task = sketch.tasks[i];
    for (const int count : SmallerThan(task.count)) cut().tasks[i].count = count;
    for (ptrdiff_t step = 0; step < std::ssize(task.steps); ++step) {
      std::vector<std::string>& steps = cut().tasks[i].steps;
      steps.erase(steps.begin() + step);
    }
    if (task.steps.size() == 1 && task.steps[0].starts_with("run ") &&
        task.keys.contains("repeat") && task.keys.at("repeat") == "\"forever\"") {
      SketchTask& hog = cut().tasks[i];
      hog.steps = {"run forever"};
      hog.keys.erase("repeat");
    }
    for (const auto& key : task.keys) cut().tasks[i].keys.erase(key.first);
  }
  for (const auto& key : sketch.machine) cut().machine.erase(key.first);
  for (const auto& key : sketch.keys) cut().keys.erase(key.first);
  return cuts;
}

}  // namespace

Sketch Shrink(Sketch sketch, const std::function<bool(const Sketch&)>& still_shows, int budget) {
  std::set<std::string> tried{sketch.Toml()};
  for (bool shrunk = true; shrunk;) {
    shrunk = false;
    for (const Sketch& cut : Cuts(sketch)) {
      if (!tried.insert(cut.Toml()).second) continue;
      if (budget-- == 0) return sketch;
      shrunk = still_shows(cut);
      if (!shrunk) continue;
      sketch = cut;
      break;
    }
  }
  return sketch;
}

}  // namespace plugsched
