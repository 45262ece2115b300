#include "framework/live/ladder/ledger.h"

#include <algorithm>

namespace plugsched {

void Ledger::Choose(Cpu cpu, Tid thread, Time cause, Time now) {
  std::vector<Term>& terms = cpus_[cpu].terms;
  if (!terms.empty()) terms.back().until = std::min(terms.back().until, now);
  if (thread != kUnknownTid) terms.push_back({thread, now, kNever, cause});
}

void Ledger::EndStint(Cpu cpu, Time time, Party party, Tid thread) {
  Book& book = cpus_[cpu];
  const Time start = std::min(std::exchange(book.since, time), time);
  Duration unchosen = time - start;
  for (Term& term : book.terms) {
    const Time from = std::max(term.from, start);
    const Time until = std::min(term.until, time);
    if (party == Party::kSpinner && from < until) control_.supervisor += until - from;
    if (term.thread != thread || from >= until) continue;
    unchosen -= until - from;
    if (term.cause != kNever) latencies_.Add(from - std::exchange(term.cause, kNever));
  }
  std::erase_if(book.terms, [&](const Term& term) { return term.until <= time; });
  switch (party) {
    case Party::kNobody:
    case Party::kSpinner: break;  // only while a thread was chosen was it in the way
    case Party::kThread:
      cpu_times_[thread] += time - start;
      control_.unchosen += unchosen;
      break;
    case Party::kSupervisor: control_.supervisor += time - start; break;
    case Party::kOutsider: control_.outsiders += time - start; break;
  }
}

// A chosen thread that nothing has interrupted is still in its stint.
Duration Ledger::CpuTimeOf(Tid thread, Time now) const {
  const auto booked = cpu_times_.find(thread);
  Duration total = booked != cpu_times_.end() ? booked->second : Duration(0);
  for (const Book& book : cpus_) {
    if (book.terms.empty() || book.terms.back().thread != thread ||
        book.terms.back().until != kNever)
      continue;
    total += now - std::min(now, std::max(book.since, book.terms.back().from));
  }
  return total;
}

Control Ledger::Measures() const {
  Control control = control_;
  control.decision_latency = latencies_.Summary();
  return control;
}

}  // namespace plugsched
