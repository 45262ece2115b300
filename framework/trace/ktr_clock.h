// Puts the records of a FreeBSD trace in time order, and finds the rate of their clock.
#pragma once

#include <optional>
#include <vector>

#include "framework/trace/ktr_record.h"

namespace plugsched {

// Gives a record whose time is far from those of both its neighbours on its CPU the time of the
// first. Sorting would otherwise hide the damage. Returns the number of such records.
int64_t MendStrayTimes(std::vector<KtrRecord>& records);

// The file may have the newest or the oldest record first. Returns false if each CPU's times rise
// and fall at random, as they do when `ktrdump -r` prints differences in place of times.
bool SortKtrRecords(std::vector<KtrRecord>& records);

// Measures the cycles in a second by the ticks of the stat clock, whose rate is `stathz`. The
// records are in time order. Returns nothing if no CPU has two ticks.
std::optional<double> CyclesPerSecond(const std::vector<KtrRecord>& records, int stathz);

}  // namespace plugsched
