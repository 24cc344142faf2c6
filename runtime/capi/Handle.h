#pragma once

#include "runtime/capi/Model.h"
#include "weft/c_api.h"

#include <array>
#include <mutex>
#include <shared_mutex>

namespace weft::capi {

/// What a `weft_model` points to. It checks tensors against the model's ports,
/// and keeps threads apart.
class Handle {
public:
  explicit Handle(std::unique_ptr<Model> opened);

  const std::vector<weft_port> &ports(weft_list list) const;
  /// The caller has room for `outputCount` results.
  std::vector<Array> run(std::span<const DLTensor> inputs,
                         std::size_t outputCount);
  float step(std::span<const DLTensor> batch);
  Array variable(std::string_view name);
  void setVariable(std::string_view name, const DLTensor &value);
  void save(const std::filesystem::path &path);

private:
  std::size_t findVariable(std::string_view name) const;
  std::shared_lock<std::shared_mutex> share();
  std::unique_lock<std::shared_mutex> takeAlone();

  const std::unique_ptr<Model> model;
  /// By `weft_list`. They point into the model's ports.
  const std::array<std::vector<weft_port>, 4> lists;
  std::shared_mutex inUse;
  /// Held while waiting for `inUse`. Otherwise runs that overlap without a
  /// pause would keep a step waiting for ever.
  std::mutex turnstile;
};

} // namespace weft::capi
