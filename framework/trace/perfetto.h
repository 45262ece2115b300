// Reads the scheduler events of a trace in Perfetto's protobuf format.
#pragma once

#include <cstddef>
#include <string_view>

#include "framework/os/text_stream.h"
#include "framework/trace/event_sequence.h"

namespace plugsched {

// The file holds bundles of one CPU's events, which are not in time order. An event is put in its
// place if no more than this many later events came before it in the file.
inline constexpr size_t kPerfettoWindow = 1'000'000;

bool BeginsAsPerfetto(std::string_view head);

// Damage is skipped, and counted in the notes of `events`.
void ScanPerfetto(TextStream& bytes, EventSequence& events, size_t window = kPerfettoWindow);

}  // namespace plugsched
