#include "frontend/nn/training/Predictions.h"

#include "frontend/AtLine.h"
#include "frontend/nn/training/Share.h"
#include "runtime/Fail.h"

namespace weft::nn {

static data::Dataset partOf(const data::Dataset &source, data::Shard part) {
  if (part.count == 1)
    return source;
  if (!source.knownSize())
    fail(ErrorCode::InvalidArgument,
         "the data is a stream, and so has no contiguous part for each worker");
  data::Range range = part.of(*source.knownSize());
  return source.skip(range.begin).take(range.size());
}

/// With the types of `source`, or of the model's inputs if that is empty.
static data::Example noRows(const Model &model, const data::Dataset &source) {
  data::Example batch;
  if (source.knownSize().value_or(0) > 0)
    batch = *batchesFor(model, source.take(1), 1).begin();
  else
    for (Port input : model.inputs()) {
      std::ranges::replace(input.type.shape, kUnknown, 1);
      batch.features.push_back({"", Array::uninitialized(input.type)});
    }
  data::forEachColumn(batch, [](std::string_view, NamedArray &column) {
    column.array = column.array.rows(0, 0);
  });
  return batch;
}

void predictBatches(const Session &session, const Model &model,
                    const data::Dataset &source, std::int64_t batch,
                    const TakePredictions &take, data::Shard part,
                    SourceLocation where) {
  model.requireWeights();
  Function forward = forwardStep(session, model, source.scaling, where);
  Arrangement arrangement(model, {});
  data::Batches batches(batchesFor(model, partOf(source, part), batch),
                        shardOf(session));
  if (!batches.first()) {
    data::Example none = noRows(model, source);
    return take(forward(arrangement(none)), none);
  }

  Feed feed(batches, onePassOf(batches), arrangement);
  for (bool hasEnded = false; !hasEnded;) {
    const data::Batch &next = feed.next();
    std::vector<Array> outputs = feed.call(forward);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      if (outputs[i].rank() == 0 || outputs[i].shape()[0] != next.examples)
        fail(ErrorCode::InvalidArgument,
             "the output \"{}\" is {} for a batch of {}, and needs a row for "
             "each example",
             model.outputs()[i].name, outputs[i].type().str(), next.examples);
    take(outputs, next.rows);
    hasEnded = next.end.endsPass;
  }
}

namespace {
/// The rows of one output so far.
class Column {
public:
  Column(const ArrayType &type, std::string name)
      : rows(Array::uninitialized(type)), name(std::move(name)) {}

  /// `expected` is how many rows there will be at least.
  void append(const Array &part, std::int64_t expected) {
    ArrayType type = part.type();
    std::int64_t end = filled + type.shape[0];
    type.shape[0] = rows.shape()[0];
    if (type != rows.type())
      fail(ErrorCode::InvalidArgument,
           "the output \"{}\" is {} for one batch and {} for those before, so "
           "they make no single array; batch the data with one bucket",
           name, part.type().str(), whole().type().str());
    if (end > type.shape[0]) {
      type.shape[0] = end <= expected ? expected : 2 * end;
      Array larger = Array::uninitialized(type);
      std::ranges::copy(whole().bytes(), larger.bytes().begin());
      rows = std::move(larger);
    }
    std::ranges::copy(part.bytes(), rows.rows(filled, end).bytes().begin());
    filled = end;
  }

  Array whole() const { return rows.rows(0, filled); }

private:
  Array rows;
  std::int64_t filled = 0;
  std::string name;
};
} // namespace

std::vector<Array> predict(const Session &session, const Model &model,
                           const data::Dataset &source, std::int64_t batch,
                           SourceLocation where) {
  std::vector<Column> columns;
  auto take = [&](const std::vector<Array> &outputs, const data::Example &) {
    for (std::size_t i = 0; i < outputs.size(); ++i) {
      if (i == columns.size())
        columns.emplace_back(outputs[i].type(), model.outputs()[i].name);
      columns[i].append(outputs[i], source.knownSize().value_or(0));
    }
  };
  atLine(where, [&] {
    predictBatches(session, model, source, batch, take, {}, where);
  });
  std::vector<Array> outputs;
  std::ranges::transform(columns, std::back_inserter(outputs), &Column::whole);
  return outputs;
}

} // namespace weft::nn
