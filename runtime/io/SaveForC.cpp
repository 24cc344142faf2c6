#include "runtime/capi/Model.h"
#include "runtime/io/Safetensors.h"

namespace weft::capi {

void weftSaveSafetensors(const std::filesystem::path &path,
                         const std::vector<NamedArray> &arrays) {
  saveSafetensors(path, {arrays});
}

} // namespace weft::capi
