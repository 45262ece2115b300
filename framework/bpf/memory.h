// The memory that BPF programs see. It is divided into regions: each data section, map, kernel
// struct and allocation is one. An address is a region's number in the upper 32 bits and an offset
// in the lower 32, so every access is checked against the bounds of the one thing that it is for.
#pragma once

#include <bit>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <memory>
#include <set>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"

namespace plugsched::bpf {

using Address = uint64_t;

constexpr Address AddressOf(uint32_t region) { return Address{region} << 32; }
constexpr uint32_t RegionOf(Address address) { return static_cast<uint32_t>(address >> 32); }
constexpr uint32_t OffsetOf(Address address) { return static_cast<uint32_t>(address); }

// Region 0 is empty, so that a null pointer faults. The object's own regions have fixed numbers.
inline constexpr uint32_t kStackRegion = 1;
inline constexpr uint32_t kCodeRegion = 2;  // unreadable; an offset is an instruction's number
inline constexpr uint32_t kFirstObjectRegion = 3;
inline constexpr uint32_t kArenaRegion = 4096;  // at 1 << 44, where programs ask for their arena
inline constexpr uint32_t kPageBytes = 4096;

// A field that a kernel struct's model lacks is given this offset, where reads give 0.
inline constexpr uint32_t kUnmodelledOffset = 1 << 30;

// A program did what the kernel's verifier would not have allowed, or what is not modelled here.
class Fault : public std::runtime_error {
 public:
  template <class... Parts>
  explicit Fault(const Parts&... parts) : std::runtime_error(absl::StrCat(parts...)) {}
};

struct RegionSpec {
  // This is for messages, such as "a task_struct". It must outlive the region.
  const char* what = "nothing";
  uint64_t size = 0;
  uint64_t writable = size;  // this many bytes from the start
  // The model of a kernel struct is smaller than the real struct, so reads may go past its end.
  bool is_kernel_struct = false;
};

// Every method that takes an address throws Fault if the address is not good for the purpose.
class Memory {
 public:
  explicit Memory(uint64_t max_bytes);

  // ---- Access ----

  bool CanRead(Address address, uint64_t size) const {
    return IsWithin(&Bounds::readable, address, size);
  }
  bool CanWrite(Address address, uint64_t size) const {
    return IsWithin(&Bounds::writable, address, size);
  }
  // The address must have passed CanRead or CanWrite.
  uint8_t* Unchecked(Address address) const {
    return bounds_[RegionOf(address)].data + OffsetOf(address);
  }

  // These return null instead of throwing.
  const uint8_t* TryRead(Address address, uint64_t size) const {
    return CanRead(address, size) ? Unchecked(address) : nullptr;
  }
  uint8_t* TryWrite(Address address, uint64_t size) const {
    return CanWrite(address, size) ? Unchecked(address) : nullptr;
  }

  // A span lasts until the next allocation in the arena, or until the program returns.
  std::span<const uint8_t> Readable(Address address, uint64_t size) const {
    if (CanRead(address, size)) return {Unchecked(address), size};
    if (size > 0) RefuseAccess("read", address, size);
    return {};
  }
  std::span<uint8_t> Writable(Address address, uint64_t size) const {
    if (CanWrite(address, size)) return {Unchecked(address), size};
    if (size > 0) RefuseAccess("write", address, size);
    return {};
  }

  template <class Value>
  Value Load(Address address) const {
    Value value;
    std::memcpy(&value, Readable(address, sizeof(value)).data(), sizeof(value));
    return value;
  }
  template <class Value>
  void Store(Address address, const Value& value) const {
    std::memcpy(Writable(address, sizeof(value)).data(), &value, sizeof(value));
  }

  // Reads an unsigned integer of 1 to 8 bytes.
  uint64_t LoadInteger(Address address, uint32_t size) const {
    uint64_t value = 0;
    std::memcpy(&value, Readable(address, size).data(), size);
    return value;
  }

  // Reads up to a NUL, the end of the region or `max_size` bytes.
  std::string_view StringAt(Address address, uint64_t max_size) const;

  // Whether a read that TryRead refuses is of a part of a kernel struct that is not modelled.
  bool IsUnmodelled(Address address) const;

  [[noreturn]] void RefuseAccess(const char* verb, Address address, uint64_t size) const;

  // ---- Regions. They start as zeros. ----

  // The region lasts until Free, and then for as long as a program holds a reference to it.
  Address Allocate(const RegionSpec& spec);
  void Free(Address address);

  // The region belongs to the program, which holds its one reference.
  Address AllocateForProgram(const RegionSpec& spec);
  void Acquire(Address address);
  void Release(Address address);

  // Notes that the 8 bytes at `slot` hold a reference, which is released with their region.
  void NoteReferenceAt(Address slot);

  // Creates or resizes a region with a fixed number. Its old contents are kept.
  void Map(uint32_t region, const RegionSpec& spec);

  // All of a region, including the part that programs may not write.
  std::span<uint8_t> Contents(Address address) const;

  // As under RCU, a region that is freed stays usable until no program runs. This ends such
  // regions, and calls `on_end` with the address of each.
  void Reclaim(const std::function<void(Address)>& on_end);
  bool has_freed_regions() const { return !freed_.empty(); }

  // Counts memory that a program causes to be used elsewhere against the limit.
  void Charge(uint64_t bytes);
  void Refund(uint64_t bytes) { used_bytes_ -= bytes; }

  // ---- Owners ----

  // An owner is the C++ object that a region stands for, and lasts as long as the region. The
  // region's `what` must be Owner::kWhat.
  template <class Owner>
  Owner& Attach(Address address, const std::shared_ptr<Owner>& owner) {
    regions_[RegionOf(address)].owner = owner;
    return *owner;
  }
  template <class Owner>
  Owner& OwnerOf(Address address) const {
    // The rotation puts the offset above the number, so one comparison checks both.
    const uint64_t number = std::rotl(address, 32);
    if (number >= region_count_ || regions_[number].spec.what != Owner::kWhat)
      RefuseOwner(address, Owner::kWhat);
    return *static_cast<Owner*>(regions_[number].owner.get());
  }

 private:
  // What an access needs. It is apart from the rest, to keep the interpreter's table small.
  struct Bounds {
    uint8_t* data = nullptr;
    uint32_t readable = 0;
    uint32_t writable = 0;
  };

  struct Region {
    RegionSpec spec;
    std::unique_ptr<uint8_t, decltype(&std::free)> bytes{nullptr, std::free};
    std::shared_ptr<void> owner;
    bool is_held_by_kernel = false;
    uint64_t references = 0;
    std::set<uint32_t> reference_slots;
  };

  bool IsWithin(uint32_t Bounds::* limit, Address address, uint64_t size) const {
    return RegionOf(address) < region_count_ && size <= UINT32_MAX &&
           OffsetOf(address) + size <= bounds_[RegionOf(address)].*limit;
  }
  const Bounds& BoundsOf(Address address) const {
    return bounds_[RegionOf(address) < region_count_ ? RegionOf(address) : 0];
  }
  const Region& RegionAt(Address address) const {
    return regions_[RegionOf(address) < region_count_ ? RegionOf(address) : 0];
  }
  [[noreturn]] void RefuseOwner(Address address, const char* what) const;
  std::string Describe(Address address) const;
  void End(uint32_t number);

  std::vector<Bounds> bounds_;
  std::vector<Region> regions_;
  uint64_t region_count_ = 0;
  std::vector<uint32_t> freed_;
  std::deque<uint32_t> unused_;  // the oldest first
  uint64_t max_bytes_;
  uint64_t used_bytes_ = 0;
};

}  // namespace plugsched::bpf
