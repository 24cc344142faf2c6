#pragma once

#include "codegen/ForExport.h"
#include "codegen/cpu/Target.h"
#include "runtime/Executable.h"

namespace weft::library {

struct Image {
  /// As runtime/standalone/Image.h lays them out.
  std::string bytes;
  std::int64_t workspaceBytes;
};

/// `variables` has the contents of each argument that is not an input.
Image imageOf(const Unlinked &program,
              const std::vector<NamedArray> &variables);

/// The object file that defines what the driver refers to: the image, the table
/// of kernels, and room for what they prepare.
std::string dataObject(const Unlinked &program, const Image &image,
                       const codegen::cpu::Target &target);

} // namespace weft::library
