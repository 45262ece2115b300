// A hunt's find in words, and as a workload file.
#pragma once

#include <string>
#include <vector>

#include "framework/study/hunt/hunt.h"

namespace plugsched {

struct FindStory {
  HuntGoal goal = HuntGoal::kStarvation;
  HuntResult find;
  std::string victim;  // these two are names of groups
  std::string favourite;
  std::string scheduler;
  std::string yardstick;
  std::string command;
  std::string preamble;          // the file's first keys
  std::vector<std::string> why;  // lines of its explanation
};

// Names each task that the hunt made for its part in the story.
void NameByRole(HuntResult& find, HuntGoal goal, const Workload& workload, const Sketch& start);

std::string FindSentence(const FindStory& story);
std::string FindFileText(const FindStory& story);

}  // namespace plugsched
