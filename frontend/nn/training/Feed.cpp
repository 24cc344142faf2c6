#include "frontend/nn/training/Feed.h"

#include "frontend/Devices.h"
#include "runtime/Fail.h"
#include "runtime/trace/Span.h"

namespace weft::nn {

Feed::Feed(data::Batches &batches, const data::Route &route,
           Arrangement arrangement)
    : read(batches.read(route)), arrangement(std::move(arrangement)),
      queue(data::divideUp(
                std::max<std::int64_t>(route.batches - route.turns.rank, 0),
                route.turns.count),
            std::bind_front(&Feed::inputsOf, this)) {}

void Feed::readOne() {
  static const tracing::ActivityPtr waiting =
      std::make_shared<tracing::Activity>(tracing::Category::Input,
                                          "next batch");
  tracing::Span span(waiting);
  std::optional<data::Batch> batch = read();
  // A device that looks past the end of a stream lets this pass.
  if (!batch)
    fail(ErrorCode::Internal, "there is no next batch");
  held.push_back(std::move(*batch));
}

const data::Batch &Feed::next() {
  if (!held.empty())
    held.pop_front();
  if (held.empty())
    readOne();
  return held.front();
}

std::vector<Array> Feed::inputsOf(std::int64_t run) {
  std::int64_t ahead = run - calls;
  for (std::size_t i = 0;; ++i) {
    if (i == held.size())
      readOne();
    if (held[i].isOwn && ahead-- == 0)
      return arrangement(held[i].rows);
  }
}

std::vector<Array> Feed::call(const Function &step) {
  std::vector<Array> results = callNext(step, queue);
  ++calls;
  return results;
}

data::Route onePassOf(const data::Batches &batches) {
  if (batches.isEndless())
    fail(ErrorCode::InvalidArgument,
         "the data repeats for ever, so a pass over it would never end; take "
         "a part of it");
  return {.batches = batches.perPass().value_or(INT64_MAX), .endPass = 1};
}

} // namespace weft::nn
