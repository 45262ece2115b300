#include "framework/trace/settings_timeline.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"

namespace plugsched {
namespace {

// Settings that a thread gives up this early are those of a wrapper such as taskset.
constexpr Duration kWrapperWork = std::chrono::milliseconds(5);
constexpr Duration kWrapperLife = std::chrono::milliseconds(100);

void AddOwnNotes(const RecorderNotes& notes, const RecordedHistory& history,
                 std::vector<SettingsTimeline>& timelines) {
  absl::flat_hash_map<Tid, std::vector<size_t>> holders;  // the kernel reuses ids
  for (size_t i = 0; i < timelines.size(); ++i) holders[history.threads[i].tid].push_back(i);
  for (const SettingsNote& note : notes.settings) {
    const auto found = holders.find(note.tid);
    if (found == holders.end()) continue;
    const std::vector<size_t>& threads = found->second;
    const size_t thread =
        *std::prev(std::partition_point(threads.begin() + 1, threads.end(), [&](size_t later) {
          return history.threads[later].start <= note.time;
        }));
    if (history.threads[thread].kept) timelines[thread].notes.push_back(note);
  }
}

const TaskSettings& SettingsAt(const std::vector<SettingsNote>& notes, Time time) {
  return std::prev(std::partition_point(notes.begin() + 1, notes.end(),
                                        [&](const auto& note) { return note.time <= time; }))
      ->settings;
}

// Drops the settings that held only while the thread was starting, or only after its work was done.
void Trim(const RecordedThread& thread, std::vector<SettingsNote>& notes) {
  const auto settled = std::find_if(notes.begin() + 1, notes.end(), [&](const SettingsNote& note) {
    return note.run > kWrapperWork || note.time - thread.start > kWrapperLife;
  });
  notes.erase(notes.begin(), settled - 1);
  while (notes.size() > 1 && notes.back().run >= thread.run) notes.pop_back();
}

}  // namespace

std::vector<SettingsTimeline> TimelinesOf(const RecorderNotes& notes,
                                          const RecordedHistory& history) {
  std::vector<SettingsTimeline> timelines(history.threads.size());
  AddOwnNotes(notes, history, timelines);
  for (size_t i = 0; i < timelines.size(); ++i) {
    const RecordedThread& thread = history.threads[i];
    std::vector<SettingsNote>& own = timelines[i].notes;
    std::ranges::stable_sort(own, {}, &SettingsNote::time);
    if (!own.empty() || thread.parent == kNobody || timelines[thread.parent].notes.empty())
      continue;
    own.push_back({.settings = SettingsAt(timelines[thread.parent].notes, thread.start)});
    timelines[i].inherited = true;
  }
  for (size_t i = 0; i < timelines.size(); ++i) {
    if (!history.threads[i].replayed()) timelines[i] = {};
    if (!timelines[i].notes.empty()) Trim(history.threads[i], timelines[i].notes);
  }
  return timelines;
}

}  // namespace plugsched
