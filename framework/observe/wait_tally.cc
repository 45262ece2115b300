#include "framework/observe/wait_tally.h"

#include "absl/strings/ascii.h"

namespace plugsched {

void Reasons::Add(const std::string& reason, Duration weight) {
  if (reason.empty()) return;
  std::string shape = reason;
  std::erase_if(shape, [](char letter) { return absl::ascii_isdigit(letter) || letter == '-'; });
  AddEntry({shape, reason, weight, weight});
}

void Reasons::AddEntry(const Entry& entry) {
  constexpr size_t kMaxKinds = 64;
  const auto known = std::ranges::find(entries_, entry.shape, &Entry::shape);
  if (known == entries_.end()) {
    if (entries_.size() < kMaxKinds) entries_.push_back(entry);
    return;
  }
  known->weight += entry.weight;
  if (entry.best <= known->best) return;
  known->best = entry.best;
  known->text = entry.text;
}

void Reasons::Merge(const Reasons& other) {
  for (Entry entry : other.entries_) {
    entry.best = entry.weight;
    AddEntry(entry);
  }
}

std::vector<std::string> Reasons::Heaviest(size_t count, Duration least) const {
  std::vector<const Entry*> order;
  order.reserve(entries_.size());
  for (const Entry& entry : entries_) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(), &Entry::weight);
  order.resize(std::min(order.size(), count));
  while (order.size() > 1 && order.back()->weight < least) order.pop_back();
  std::ranges::sort(order);
  std::vector<std::string> texts(order.size());
  std::ranges::transform(order, texts.begin(), &Entry::text);
  return texts;
}

void TimeTally::Add(int priority, const std::string& reason, Duration length) {
  time += length;
  priorities[priority] += length;
  reasons.Add(reason, length);
}

void TimeTally::Merge(const TimeTally& other) {
  time += other.time;
  for (const auto& [priority, length] : other.priorities) priorities[priority] += length;
  reasons.Merge(other.reasons);
}

int TimeTally::UsualPriority() const {
  if (priorities.empty()) return 0;
  return std::ranges::max_element(priorities, {}, [](const auto& entry) { return entry.second; })
      ->first;
}

void WaitTally::Merge(const WaitTally& other) {
  wait.count += other.wait.count;
  wait.length += other.wait.length;
  wait.switching += other.wait.switching;
  wait.beside_idle += other.wait.beside_idle;
  if (wait.idle_cpu == kNoCpu) wait.idle_cpu = other.wait.idle_cpu;
  wait.throttles.Merge(other.wait.throttles);
  queued = other.queued;
  own.Merge(other.own);
  for (const auto& [place, times] : other.rivals) rivals[{kNoCpu, place.second}].Merge(times);
  if (!other.wait.lock) return;
  const LockWait& more = *other.wait.lock;
  LockWait& lock =
      wait.lock ? *wait.lock
                : wait.lock.emplace(LockWait{more.mutex, more.holders, more.further_holders});
  lock.holder_ran += more.holder_ran;
  lock.holder_waited += more.holder_waited;
  lock.holder_slept += more.holder_slept;
}

}  // namespace plugsched
