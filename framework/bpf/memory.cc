#include "framework/bpf/memory.h"

#include <algorithm>
#include <new>

#include "absl/strings/str_format.h"

namespace plugsched::bpf {
namespace {

constexpr uint64_t kBytesOfBookkeeping = 192;  // for each region
constexpr uint64_t kBytesOfReferenceSlot = 48;

// A region's number is not used again at once, so that a pointer that outlives it usually faults.
constexpr size_t kQuarantinedRegions = 4096;

// The size of a struct cpumask in a kernel for 8192 CPUs. Programs may read one to its end.
constexpr uint64_t kKernelStructSlack = 1024;

}  // namespace

Memory::Memory(uint64_t max_bytes)
    : bounds_(kArenaRegion + 1),
      regions_(kArenaRegion + 1),
      region_count_(kArenaRegion + 1),
      max_bytes_(max_bytes) {}

std::string_view Memory::StringAt(Address address, uint64_t max_size) const {
  const auto* text = reinterpret_cast<const char*>(Readable(address, 1).data());
  const uint64_t left = BoundsOf(address).readable - OffsetOf(address);
  return {text, strnlen(text, std::min(max_size, left))};
}

bool Memory::IsUnmodelled(Address address) const {
  const RegionSpec& spec = RegionAt(address).spec;
  const uint32_t offset = OffsetOf(address);
  const uint64_t past_end =
      offset >= kUnmodelledOffset ? offset - kUnmodelledOffset : offset - spec.size;
  return spec.is_kernel_struct && past_end < kKernelStructSlack;
}

std::string Memory::Describe(Address address) const {
  if (address == 0) return "a null pointer";
  const RegionSpec& spec = RegionAt(address).spec;
  if (RegionOf(address) == 0) return absl::StrFormat("the address %#x", address);
  if (RegionAt(address).bytes == nullptr)
    return absl::StrFormat("the address %#x, which is freed or was never valid", address);
  if (OffsetOf(address) == 0) return spec.what;
  return absl::StrCat("offset ", static_cast<int32_t>(address), " of ", spec.what);
}

void Memory::RefuseAccess(const char* verb, Address address, uint64_t size) const {
  std::string reason;
  if (TryRead(address, size) != nullptr || IsUnmodelled(address)) {
    reason = ", which is read-only";
  } else if (RegionAt(address).bytes != nullptr) {
    reason = absl::StrCat(", which has ", BoundsOf(address).readable, " bytes");
  }
  throw Fault("a stray pointer: it tried to ", verb, " ", size, size == 1 ? " byte" : " bytes",
              " at ", Describe(address), reason);
}

void Memory::RefuseOwner(Address address, const char* what) const {
  throw Fault("a stray pointer: it passed ", Describe(address), " in place of ", what);
}

void Memory::Charge(uint64_t bytes) {
  if (bytes > max_bytes_ - used_bytes_)
    throw Fault("it needs more than the limit of ", max_bytes_ >> 20, " MiB of memory");
  used_bytes_ += bytes;
}

void Memory::Map(uint32_t region, const RegionSpec& spec) {
  Region& mapped = regions_[region];
  const uint64_t old_size = mapped.spec.size;
  spec.size > old_size ? Charge(spec.size - old_size) : Refund(old_size - spec.size);
  // calloc leaves a large region to the system's zero pages until it is touched.
  const size_t size = std::max<uint64_t>(spec.size, 1);
  auto* bytes = static_cast<uint8_t*>(
      mapped.bytes == nullptr ? std::calloc(size, 1) : std::realloc(mapped.bytes.get(), size));
  if (bytes == nullptr) throw std::bad_alloc();
  if (mapped.bytes.release() != nullptr && size > old_size)
    std::memset(bytes + old_size, 0, size - old_size);
  mapped.bytes.reset(bytes);
  mapped.spec = spec;
  mapped.is_held_by_kernel = true;
  bounds_[region] = {bytes, static_cast<uint32_t>(spec.size), static_cast<uint32_t>(spec.writable)};
}

Address Memory::Allocate(const RegionSpec& spec) {
  Charge(kBytesOfBookkeeping);
  auto number = static_cast<uint32_t>(region_count_);
  if (unused_.size() > kQuarantinedRegions) {
    number = unused_.front();
    unused_.pop_front();
  } else {
    bounds_.emplace_back();
    regions_.emplace_back();
    ++region_count_;
  }
  Map(number, spec);
  return AddressOf(number);
}

Address Memory::AllocateForProgram(const RegionSpec& spec) {
  const Address address = Allocate(spec);
  Acquire(address);
  Free(address);
  return address;
}

void Memory::Free(Address address) {
  Region& region = regions_[RegionOf(address)];
  region.is_held_by_kernel = false;
  if (region.references == 0) freed_.push_back(RegionOf(address));
}

void Memory::Acquire(Address address) {
  if (RegionAt(address).bytes == nullptr)
    throw Fault("a stray pointer: it took a reference to ", Describe(address));
  ++regions_[RegionOf(address)].references;
}

void Memory::Release(Address address) {
  if (RegionAt(address).references == 0)
    throw Fault("it released ", Describe(address), ", to which it holds no reference");
  Region& region = regions_[RegionOf(address)];
  if (--region.references == 0 && !region.is_held_by_kernel) freed_.push_back(RegionOf(address));
}

void Memory::NoteReferenceAt(Address slot) {
  // The regions with fixed numbers never end.
  if (RegionOf(slot) <= kArenaRegion) return;
  if (regions_[RegionOf(slot)].reference_slots.insert(OffsetOf(slot)).second)
    Charge(kBytesOfReferenceSlot);
}

std::span<uint8_t> Memory::Contents(Address address) const {
  return {BoundsOf(address).data, BoundsOf(address).readable};
}

void Memory::Reclaim(const std::function<void(Address)>& on_end) {
  while (!freed_.empty()) {
    const uint32_t number = freed_.back();
    freed_.pop_back();
    // A program may have taken a new reference since the region was freed.
    if (regions_[number].bytes == nullptr || regions_[number].references > 0) continue;
    on_end(AddressOf(number));
    End(number);
  }
}

void Memory::End(uint32_t number) {
  for (const uint32_t slot : regions_[number].reference_slots) {
    const auto held = Load<Address>(AddressOf(number) + slot);
    if (RegionAt(held).references > 0) Release(held);
    Refund(kBytesOfReferenceSlot);
  }
  Refund(regions_[number].spec.size + kBytesOfBookkeeping);
  regions_[number] = {};
  bounds_[number] = {};
  unused_.push_back(number);
}

}  // namespace plugsched::bpf
