// Opening a SOURCE so that its examples fit a model.
#pragma once

#include "frontend/data/open/Source.h"
#include "runtime/Advice.h"
#include "tools/weft/Models.h"
#include "tools/weft/Team.h"

namespace weft::cli {

/// Labels that are not used need not be of the model's classes.
enum class Labels : std::uint8_t { Used, Unused };

/// Where no flag says otherwise, it reads as the model's training data was
/// read. The chief reports any examples that are skipped.
data::Source openSource(const SourceOptions &options,
                        const TrainedModel &trained, const Team &team,
                        Labels labels = Labels::Used);

/// As in "training cnn.json on data.npz".
std::string describeWork(std::string_view verb, const ModelOptions &model,
                         const SourceOptions &source);

/// Calls `work`, and names the model and the data in any mistake that it finds.
template <typename Work>
auto onData(std::string_view verb, const ModelOptions &model,
            const SourceOptions &source, Work work) {
  try {
    return work();
  } catch (const Error &error) {
    if (!isMistake(error))
      throw;
    fail(error.code(), "{}: {}", describeWork(verb, model, source),
         error.what());
  }
}

/// What a model must keep, to read other data as `source` was read.
ModelDetails detailsOf(const SourceOptions &options,
                       const data::Source &source);

/// One of at most `size` ids, from the source's text.
data::SubwordEncoder buildVocabulary(const SourceOptions &options,
                                     std::int64_t size);

} // namespace weft::cli
