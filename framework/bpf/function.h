// Turns a C++ function into a helper or a kfunc:
//
//   int32_t TaskCpu(Core& core, const Task& task) { return task.cpu; }
//   Bind<TaskCpu>("scx_bpf_task_cpu")
//
// The first parameter is the Vm, or the class that implements its Kernel. Each further parameter is
// an integer, or a reference to the owner of a region, which is checked. The result is an integer,
// nothing, or a pointer to an owner that has the member `address`.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "framework/bpf/vm.h"

namespace plugsched::bpf {
namespace binding {

template <class Parameter>
Parameter ArgumentAs(Vm& vm, uint64_t word) {
  if constexpr (std::is_reference_v<Parameter>) {
    return vm.memory().OwnerOf<std::remove_cvref_t<Parameter>>(word);
  } else {
    return static_cast<Parameter>(word);
  }
}

template <class Context>
Context& ContextOf(Vm& vm) {
  if constexpr (std::is_same_v<Context, Vm>) {
    return vm;
  } else {
    return static_cast<Context&>(vm.kernel());
  }
}

// The function is also a template argument, so that the compiler can inline it.
template <auto kFunction, class Result, class Context, class... Parameters, size_t... kIndices>
uint64_t Invoke(Result (* /*function*/)(Context&, Parameters...), Vm& vm,
                [[maybe_unused]] const uint64_t* words, std::index_sequence<kIndices...> /*all*/) {
  const auto call = [&] {
    return kFunction(ContextOf<Context>(vm), ArgumentAs<Parameters>(vm, words[kIndices])...);
  };
  if constexpr (std::is_void_v<Result>) {
    call();
    return 0;
  } else if constexpr (std::is_pointer_v<Result>) {
    const Result owner = call();
    return owner != nullptr ? owner->address : 0;
  } else {
    return static_cast<uint64_t>(call());
  }
}

template <class Result, class Context, class... Parameters>
constexpr int CountParameters(Result (* /*function*/)(Context&, Parameters...)) {
  return sizeof...(Parameters);
}

}  // namespace binding

template <auto kFunction>
KernelFunction Bind(std::string_view name) {
  static constexpr int kParameters = binding::CountParameters(kFunction);
  return {name, kParameters, [](Vm& vm, const uint64_t* words) {
            return binding::Invoke<kFunction>(kFunction, vm, words,
                                              std::make_index_sequence<kParameters>());
          }};
}

// For a function such as bpf_rcu_read_lock, which has no effect where programs never overlap.
inline KernelFunction WithoutEffect(std::string_view name, int parameters) {
  return {name, parameters, ReturnZero};
}

}  // namespace plugsched::bpf
