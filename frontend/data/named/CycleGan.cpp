// CycleGAN's archives: a folder of JPEGs for each split.
#include "frontend/data/images/Decode.h"
#include "frontend/data/named/Archive.h"
#include "frontend/data/named/Formats.h"
#include "runtime/Advice.h"

namespace weft::data {

void convertCycleGan(const Conversion &job) {
  auto files = readArchive(job.files.front(), [&](const auto &path) {
    return path.parent_path().filename() == job.split.name;
  });
  const Shape &shape = job.entry.type.shape;
  std::int32_t label = job.split.name.ends_with('A') ? 0 : 1;
  for (const auto &file : files) {
    Array image = within(file.first, [&] {
      return decodeAs(file.second, {shape[0], shape[1], shape[2]});
    });
    job.output.add(image.astype(DType::U8).bytes(), label);
  }
}

} // namespace weft::data
