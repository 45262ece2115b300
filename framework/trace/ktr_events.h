// Translates FreeBSD's scheduler records into the Linux events that the rest of the importer reads.
#pragma once

#include <vector>

#include "framework/trace/event_sequence.h"
#include "framework/trace/ktr_record.h"

namespace plugsched {

// `records` are in time order, and their times are in nanoseconds.
void TranslateKtrRecords(const std::vector<KtrRecord>& records, const NameTable& names,
                         EventSequence& events);

}  // namespace plugsched
