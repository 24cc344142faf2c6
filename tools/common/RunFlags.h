// The flags that `weft run` and `weft-run` share.
#pragma once

#include "tools/common/Options.h"

#include <filesystem>

namespace weft::cli {

inline void addRunFiles(CLI::App &app, std::vector<std::string> &inputs,
                        std::filesystem::path &output) {
  addOption(app, "--input", "[NAME=]FILE.npy",
            "One for each input; unnamed ones go in order", appended(inputs))
      ->take_all()
      ->allow_extra_args();
  addOption(app, "-o", "OUT.npz", "Where to write the outputs",
            [&output](const std::string &value) {
              text(output)(value);
              if (output.extension() == ".npy" || output.extension() == ".csv")
                fail(ErrorCode::InvalidArgument,
                     "the outputs go in an .npz, and not in {}; name it {}.npz",
                     value, output.stem().string());
            })
      ->required();
}

} // namespace weft::cli
