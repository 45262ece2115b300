// The helpers through which programs use maps.
#include <linux/bpf.h>

#include <cerrno>

#include "framework/bpf/function.h"
#include "framework/bpf/maps.h"

namespace plugsched::bpf {
namespace {

std::string_view KeyAt(Vm& vm, const Map& map, Address key) {
  return vm.BytesAt(key, map.spec().key_size);
}

inline Address MapLookup(Vm& vm, Map& map, Address key) {
  const int cpu = vm.kernel().CurrentCpu();
  return map.Lookup(KeyAt(vm, map, key), cpu);
}

Address MapLookupOnCpu(Vm& vm, Map& map, Address key, uint32_t cpu) {
  const bool exists = cpu < static_cast<uint32_t>(vm.cpus());
  return exists ? map.Lookup(KeyAt(vm, map, key), static_cast<int>(cpu)) : 0;
}

int64_t MapUpdate(Vm& vm, Map& map, Address key, Address value, uint64_t flags) {
  const bool exists = MapLookup(vm, map, key) != 0;
  if (exists && (flags & BPF_NOEXIST) != 0) return -EEXIST;
  // All that an array lacks is beyond its end.
  const bool is_array =
      map.spec().type == BPF_MAP_TYPE_ARRAY || map.spec().type == BPF_MAP_TYPE_PERCPU_ARRAY;
  if (!exists && (flags & BPF_EXIST) != 0) return is_array ? -E2BIG : -ENOENT;
  const Address stored = map.LookupOrCreate(KeyAt(vm, map, key), vm.kernel().CurrentCpu());
  if (stored == 0) return -E2BIG;
  vm.Copy(stored, value, map.spec().value_size);
  return 0;
}

int64_t MapDelete(Vm& vm, Map& map, Address key) { return map.Delete(KeyAt(vm, map, key)); }

int64_t MapPush(Vm& vm, Map& map, Address value, uint64_t flags) {
  return map.Push(vm.BytesAt(value, map.spec().value_size), flags);
}

template <bool kRemove>
int64_t MapTake(Vm& vm, Map& map, Address value) {
  return map.Take(vm.RoomAt(value, map.spec().value_size), kRemove);
}

[[gnu::noinline]] Address StorageCreate(Vm& vm, Map& map, Address owner, Address initial) {
  vm.memory().Readable(owner, 1);  // It throws if the owner is a stray pointer.
  const Address value = map.LookupOrCreate(KeyOfOwner(owner), 0);
  if (initial != 0) vm.Copy(value, initial, map.spec().value_size);
  return value;
}

Address StorageGet(Vm& vm, Map& map, Address owner, Address initial, uint64_t flags) {
  if (owner == 0) return 0;
  const Address value = map.Lookup(KeyOfOwner(owner), 0);
  const bool creates = value == 0 && (flags & BPF_LOCAL_STORAGE_GET_F_CREATE) != 0;
  return creates ? StorageCreate(vm, map, owner, initial) : value;
}

int64_t StorageDelete(Vm& /*vm*/, Map& map, Address owner) { return map.Delete(KeyOfOwner(owner)); }

Address RingReserve(Vm& /*vm*/, Map& map, uint64_t size, uint64_t /*flags*/) {
  return map.Reserve(size);
}

}  // namespace

std::vector<KernelFunction> MapHelpers() {
  return {Bind<MapLookup>("bpf_map_lookup_elem"),
          Bind<MapLookupOnCpu>("bpf_map_lookup_percpu_elem"),
          Bind<MapUpdate>("bpf_map_update_elem"),
          Bind<MapDelete>("bpf_map_delete_elem"),
          Bind<MapPush>("bpf_map_push_elem"),
          Bind<MapTake<true>>("bpf_map_pop_elem"),
          Bind<MapTake<false>>("bpf_map_peek_elem"),
          Bind<StorageGet>("bpf_task_storage_get"),
          Bind<StorageDelete>("bpf_task_storage_delete"),
          Bind<StorageGet>("bpf_cgrp_storage_get"),
          Bind<StorageDelete>("bpf_cgrp_storage_delete"),
          Bind<RingReserve>("bpf_ringbuf_reserve"),
          WithoutEffect("bpf_ringbuf_submit", 2),
          WithoutEffect("bpf_ringbuf_discard", 2),
          WithoutEffect("bpf_ringbuf_output", 4)};
}

}  // namespace plugsched::bpf
