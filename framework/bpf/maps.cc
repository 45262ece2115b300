#include "framework/bpf/maps.h"

#include <linux/bpf.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <deque>

#include "absl/container/flat_hash_map.h"

namespace plugsched::bpf {
namespace {

constexpr uint64_t kCgroupStorageType = 32;  // newer than some systems' headers

// The values of one entry: one for each CPU in a per-CPU map, and else just one.
struct ValueLayout {
  ValueLayout(const MapSpec& spec, int copy_count)
      : stride((spec.value_size + 7) / 8 * 8),
        copies(copy_count),
        cpu_stride(copies > 1 ? stride : 0) {}

  uint64_t size() const { return stride * copies; }
  uint64_t OffsetFor(int cpu) const { return cpu_stride * cpu; }

  uint64_t stride;
  uint64_t copies;
  uint64_t cpu_stride;
};

uint32_t IndexFrom(std::string_view key) {
  uint32_t index = 0;
  // A copy of a constant size is a single instruction.
  if (key.size() == sizeof(index)) [[likely]] {
    std::memcpy(&index, key.data(), sizeof(index));
  } else {
    for (size_t i = std::min(key.size(), sizeof(index)); i-- > 0;)
      index = index << 8 | static_cast<uint8_t>(key[i]);
  }
  return index;
}

// Each element is a region of its own, so that a pointer into one cannot stray into the next. They
// are made when first used, since many arrays are sized for the largest machines.
class ArrayMap final : public Map {
 public:
  ArrayMap(const MapSpec& spec, Memory& memory, int copies)
      : Map(spec, memory), layout_(spec, copies) {}

  Address Lookup(std::string_view key, int cpu) override {
    const uint32_t index = IndexFrom(key);
    if (index >= spec().max_entries) return 0;
    const bool is_cached = index < first_elements_.size() && first_elements_[index] != 0;
    return is_cached ? first_elements_[index] + layout_.OffsetFor(cpu) : FindOrCreate(index, cpu);
  }

  int Delete(std::string_view /*key*/) override { return -EINVAL; }

  Entry EntryAt(Address address) override {
    for (const auto& [index, element] : elements_) {
      if (RegionOf(element) == RegionOf(address))
        return {std::string(reinterpret_cast<const char*>(&index), sizeof(index)), element};
    }
    return {};
  }
  size_t entry_count() const override { return elements_.size(); }

 private:
  [[gnu::noinline]] Address FindOrCreate(uint32_t index, int cpu) {
    Address& element = elements_[index];
    if (element == 0) element = memory().Allocate({what_.c_str(), layout_.size()});
    if (index < first_elements_.size()) first_elements_[index] = element;
    return element + layout_.OffsetFor(cpu);
  }

  ValueLayout layout_;
  std::string what_ = "a value of " + spec().name;
  absl::flat_hash_map<uint32_t, Address> elements_;
  std::array<Address, 16> first_elements_{};  // Most lookups are of these, and skip the hashing.
};

class HashMap final : public Map {
 public:
  HashMap(const MapSpec& spec, Memory& memory, int copies)
      : Map(spec, memory), layout_(spec, copies) {}

  Address Lookup(std::string_view key, int cpu) override {
    if (key.size() != sizeof(uint64_t)) return LookupAnyKey(key, cpu);
    const auto entry = entries_by_word_.find(WordFrom(key));
    return entry != entries_by_word_.end() ? entry->second + layout_.OffsetFor(cpu) : 0;
  }

  Address LookupOrCreate(std::string_view key, int cpu) override {
    if (const Address value = Lookup(key, cpu); value != 0) return value;
    if (entries_.size() >= spec().max_entries && !is_local_storage()) {
      if (spec().type == BPF_MAP_TYPE_LRU_HASH || spec().type == BPF_MAP_TYPE_LRU_PERCPU_HASH)
        Refuse("eviction");
      return 0;
    }
    memory().Charge(key.size());
    const Address values = memory().Allocate({what_.c_str(), layout_.size()});
    entries_[std::string(key)] = values;
    if (key.size() == sizeof(uint64_t)) entries_by_word_[WordFrom(key)] = values;
    return values + layout_.OffsetFor(cpu);
  }

  int Delete(std::string_view key) override {
    const auto entry = entries_.find(absl::string_view(key.data(), key.size()));
    if (entry == entries_.end()) return -ENOENT;
    memory().Free(entry->second);
    memory().Refund(key.size());
    if (key.size() == sizeof(uint64_t)) entries_by_word_.erase(WordFrom(key));
    entries_.erase(entry);
    return 0;
  }

  Entry EntryAt(Address address) override {
    for (const auto& [key, values] : entries_) {
      if (RegionOf(values) == RegionOf(address)) return {key, values};
    }
    return {};
  }
  size_t entry_count() const override { return entries_.size(); }

 private:
  static uint64_t WordFrom(std::string_view key) {
    uint64_t word = 0;
    std::memcpy(&word, key.data(), sizeof(word));
    return word;
  }

  [[gnu::noinline]] Address LookupAnyKey(std::string_view key, int cpu) {
    const auto entry = entries_.find(absl::string_view(key.data(), key.size()));
    return entry != entries_.end() ? entry->second + layout_.OffsetFor(cpu) : 0;
  }

  ValueLayout layout_;
  std::string what_ = "a value of " + spec().name;
  absl::flat_hash_map<std::string, Address> entries_;
  // The entries whose keys have 8 bytes, as in local storage, are here too, and are quicker to
  // find.
  absl::flat_hash_map<uint64_t, Address> entries_by_word_;
};

// A queue or a stack.
class SequenceMap final : public Map {
 public:
  using Map::Map;

  int Push(std::string_view value, uint64_t flags) override {
    if (flags != BPF_ANY && flags != BPF_EXIST) return -EINVAL;
    if (values_.size() < spec().max_entries) {
      memory().Charge(BytesOfEntry());
    } else if (flags == BPF_EXIST && !values_.empty()) {
      values_.pop_front();
    } else {
      return -E2BIG;
    }
    values_.emplace_back(value);
    return 0;
  }

  int Take(std::span<uint8_t> value, bool remove) override {
    if (values_.empty()) {
      std::ranges::fill(value, 0);
      return -ENOENT;
    }
    const auto taken = spec().type == BPF_MAP_TYPE_QUEUE ? values_.begin() : values_.end() - 1;
    std::ranges::copy(*taken, value.begin());
    if (remove) {
      values_.erase(taken);
      memory().Refund(BytesOfEntry());
    }
    return 0;
  }

 private:
  uint64_t BytesOfEntry() const { return sizeof(std::string) + spec().value_size; }

  std::deque<std::string> values_;  // the oldest first
};

class ArrayOfMaps final : public Map {
 public:
  using Map::Map;

  Address Lookup(std::string_view key, int /*cpu*/) override {
    const auto inner = spec().inner_maps.find(IndexFrom(key));
    return inner != spec().inner_maps.end() ? inner->second : 0;
  }
};

// Nothing reads a ring buffer here, so its records are dropped, as if a reader always kept up.
class RingBuffer final : public Map {
 public:
  using Map::Map;

  Address Reserve(uint64_t size) override {
    if (size >= spec().max_entries) return 0;
    const Address record = memory().Allocate({"a record of a ring buffer", size});
    memory().Free(record);
    return record;
  }
};

}  // namespace

bool Map::is_local_storage() const {
  return spec_.type == BPF_MAP_TYPE_TASK_STORAGE || spec_.type == kCgroupStorageType;
}

Address Map::Lookup(std::string_view /*key*/, int /*cpu*/) { Refuse("a lookup"); }
int Map::Delete(std::string_view /*key*/) { Refuse("deletion"); }
Map::Entry Map::EntryAt(Address /*address*/) { Refuse("a timer"); }
int Map::Push(std::string_view /*value*/, uint64_t /*flags*/) { Refuse("a push"); }
int Map::Take(std::span<uint8_t> /*value*/, bool /*remove*/) { Refuse("a pop"); }
Address Map::Reserve(uint64_t /*size*/) { Refuse("a record"); }

void Map::Refuse(const char* operation) const {
  throw Fault(operation, " in the map ", spec_.name, ", of type ", spec_.type, ", is not modelled");
}

std::shared_ptr<Map> NewMap(const MapSpec& spec, Memory& memory, int cpus) {
  switch (spec.type) {
    case BPF_MAP_TYPE_ARRAY: return std::make_shared<ArrayMap>(spec, memory, 1);
    case BPF_MAP_TYPE_PERCPU_ARRAY: return std::make_shared<ArrayMap>(spec, memory, cpus);
    case BPF_MAP_TYPE_HASH:
    case BPF_MAP_TYPE_LRU_HASH:
    case BPF_MAP_TYPE_TASK_STORAGE:
    case kCgroupStorageType: return std::make_shared<HashMap>(spec, memory, 1);
    case BPF_MAP_TYPE_PERCPU_HASH:
    case BPF_MAP_TYPE_LRU_PERCPU_HASH: return std::make_shared<HashMap>(spec, memory, cpus);
    case BPF_MAP_TYPE_QUEUE:
    case BPF_MAP_TYPE_STACK: return std::make_shared<SequenceMap>(spec, memory);
    case BPF_MAP_TYPE_ARRAY_OF_MAPS: return std::make_shared<ArrayOfMaps>(spec, memory);
    case BPF_MAP_TYPE_RINGBUF: return std::make_shared<RingBuffer>(spec, memory);
    default: return std::make_shared<Map>(spec, memory);
  }
}

}  // namespace plugsched::bpf
