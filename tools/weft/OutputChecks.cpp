#include "tools/weft/OutputChecks.h"

#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "runtime/io/FileSystem.h"

#include <set>

namespace weft::cli {

void checkOutput(const std::filesystem::path &output, const Paths &inputs) {
  std::error_code missing;
  for (const auto &input : inputs)
    if (input && (isUrl(output.native())
                      ? output == *input
                      : std::filesystem::equivalent(output, *input, missing)))
      fail(ErrorCode::InvalidArgument,
           "cannot write {}: it is also an input; choose another name",
           output.string());
  checkWritable(output);
}

void checkOutputs(const Paths &outputs, const Paths &inputs) {
  std::set<std::filesystem::path> taken;
  for (const auto &output : outputs) {
    if (!output)
      continue;
    checkOutput(*output, inputs);
    if (!taken.insert(std::filesystem::absolute(*output).lexically_normal())
             .second)
      fail(ErrorCode::InvalidArgument,
           "cannot write {}: two flags name it; choose another name for one",
           output->string());
  }
}

} // namespace weft::cli
