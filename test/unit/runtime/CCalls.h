// The C API, wrapped for tests.
#pragma once

#include "test/unit/Support.h"
#include "weft/Array.h"
#include "weft/c_api.h"

namespace weft::test {

/// Matches a status, when the last error has `text` in it.
inline auto failsWith(weft_status status, const std::string &text) {
  return testing::AllOf(
      status, testing::ResultOf(
                  "the last error",
                  [](weft_status) { return std::string(weft_last_error()); },
                  testing::HasSubstr(text)));
}

/// It points into `array`, its shape included.
inline DLTensor viewOf(const Array &array) {
  DLManagedTensor *shared = array.toDLPack();
  DLTensor view = shared->dl_tensor;
  shared->deleter(shared);
  view.shape = const_cast<std::int64_t *>(array.shape().data());
  return view;
}

inline bool haveSameBits(const Array &a, const Array &b) {
  return a.type() == b.type() && std::ranges::equal(a.bytes(), b.bytes());
}

/// Its calls throw if they fail.
class CModel {
public:
  explicit CModel(const std::filesystem::path &path,
                  std::vector<const char *> options = {}) {
    options.push_back(nullptr);
    require(weft_load(path.c_str(), options.data(), &model));
  }
  CModel(const CModel &) = delete;
  ~CModel() { weft_free(model); }
  operator weft_model *() const { return model; }

  /// Each as in "x -1 4": its name and its sizes.
  std::vector<std::string> ports(weft_list list) const {
    std::size_t count = 0;
    require(weft_count_ports(model, list, &count));
    std::vector<std::string> lines;
    for (std::size_t i = 0; i < count; ++i) {
      const weft_port *port = nullptr;
      require(weft_get_port(model, list, i, &port));
      lines.emplace_back(port->name);
      for (int axis = 0; axis < port->ndim; ++axis)
        lines.back() += ' ' + std::to_string(port->shape[axis]);
    }
    return lines;
  }

  Array run(const DLTensor &input) const {
    DLManagedTensor *output = nullptr;
    require(weft_run(model, &input, 1, &output, 1));
    return Array::fromDLPack(output);
  }
  Array run(const Array &input) const { return run(viewOf(input)); }

  float step(const std::vector<Array> &arrays) const {
    std::vector<DLTensor> batch(arrays.size());
    std::ranges::transform(arrays, batch.begin(), viewOf);
    float loss = 0;
    require(weft_step(model, batch.data(), batch.size(), &loss));
    return loss;
  }

  Array get(const std::string &name) const {
    DLManagedTensor *value = nullptr;
    require(weft_get_variable(model, name.c_str(), &value));
    return Array::fromDLPack(value);
  }

  void set(const std::string &name, const Array &value) const {
    DLTensor view = viewOf(value);
    require(weft_set_variable(model, name.c_str(), &view));
  }

  void save(const std::filesystem::path &path) const {
    require(weft_save(model, path.c_str()));
  }

private:
  static void require(weft_status status) {
    if (status != WEFT_OK)
      throw std::runtime_error(weft_last_error());
  }

  weft_model *model = nullptr;
};

/// For a model that is to be refused.
inline weft_status loading(const std::filesystem::path &path,
                           std::vector<const char *> options = {}) {
  options.push_back(nullptr);
  weft_model *model = nullptr;
  weft_status status = weft_load(path.c_str(), options.data(), &model);
  weft_free(model);
  return status;
}

} // namespace weft::test
