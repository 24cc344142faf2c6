// The functions of c_api.h. They check pointers, and hand results over.
#include "runtime/Fail.h"
#include "runtime/capi/Handle.h"
#include "runtime/capi/Open.h"
#include "runtime/capi/Status.h"

#include <utility>

using namespace weft;
using capi::guarded;

struct weft_model : capi::Handle {
  using Handle::Handle;
};

template <typename T> static T *nonNull(T *pointer, const char *name) {
  if (!pointer)
    fail(ErrorCode::InvalidArgument, "'{}' is null", name);
  return pointer;
}

template <typename T>
static std::span<T> spanOf(T *first, std::size_t count, const char *name) {
  return {count == 0 ? first : nonNull(first, name), count};
}

/// A result pointer, set to what a failure leaves there.
template <typename T> static T &cleared(T *result, const char *name) {
  return *nonNull(result, name) = T();
}

/// All of them, or none.
static void handOver(const std::vector<Array> &arrays,
                     std::span<DLManagedTensor *> tensors) try {
  for (std::size_t i = 0; i < tensors.size(); ++i)
    tensors[i] = arrays.at(i).toDLPack();
} catch (...) {
  for (DLManagedTensor *&place : tensors)
    if (DLManagedTensor *tensor = std::exchange(place, nullptr))
      tensor->deleter(tensor);
  throw;
}

uint32_t weft_version() { return WEFT_VERSION_NUMBER; }

weft_status weft_load(const char *path, const char *const *options,
                      weft_model **model) {
  return guarded(__func__, [&] {
    weft_model *&result = cleared(model, "model");
    result = new weft_model(
        capi::open(nonNull(path, "path"), capi::Options(options)));
  });
}

void weft_free(weft_model *model) { delete model; }

weft_status weft_count_ports(const weft_model *model, weft_list list,
                             size_t *count) {
  return guarded(__func__, [&] {
    size_t &result = cleared(count, "count");
    result = nonNull(model, "model")->ports(list).size();
  });
}

weft_status weft_get_port(const weft_model *model, weft_list list, size_t index,
                          const weft_port **port) {
  return guarded(__func__, [&] {
    const weft_port *&result = cleared(port, "port");
    const std::vector<weft_port> &ports = nonNull(model, "model")->ports(list);
    if (index >= ports.size())
      fail(ErrorCode::InvalidArgument,
           "the index is {}, but must be below the list's count, {}", index,
           ports.size());
    result = &ports[index];
  });
}

weft_status weft_run(weft_model *model, const DLTensor *inputs,
                     size_t inputCount, DLManagedTensor **outputs,
                     size_t outputCount) {
  return guarded(__func__, [&] {
    std::span results = spanOf(outputs, outputCount, "outputs");
    std::ranges::fill(results, nullptr);
    handOver(nonNull(model, "model")
                 ->run(spanOf(inputs, inputCount, "inputs"), outputCount),
             results);
  });
}

weft_status weft_step(weft_model *model, const DLTensor *batch, size_t count,
                      float *loss) {
  return guarded(__func__, [&] {
    float result = nonNull(model, "model")->step(spanOf(batch, count, "batch"));
    if (loss)
      *loss = result;
  });
}

weft_status weft_get_variable(weft_model *model, const char *name,
                              DLManagedTensor **value) {
  return guarded(__func__, [&] {
    DLManagedTensor *&result = cleared(value, "value");
    result =
        nonNull(model, "model")->variable(nonNull(name, "name")).toDLPack();
  });
}

weft_status weft_set_variable(weft_model *model, const char *name,
                              const DLTensor *value) {
  return guarded(__func__, [&] {
    nonNull(model, "model")
        ->setVariable(nonNull(name, "name"), *nonNull(value, "value"));
  });
}

weft_status weft_save(weft_model *model, const char *path) {
  return guarded(__func__,
                 [&] { nonNull(model, "model")->save(nonNull(path, "path")); });
}
