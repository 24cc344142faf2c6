// Ops whose results have sizes that depend on values. Those values must be
// known, so the choice is made here, and the graph only gathers.

#include "frontend/ops/Moves.h"
#include "frontend/tensorflow/ops/Reading.h"
#include "frontend/tensorflow/ops/Tables.h"

#include <cmath>
#include <queue>
#include <set>

namespace weft::tensorflow {

static Tensor truePlaces(Op &op) {
  Array mask = op.known(0).astype(DType::Bool);
  Ints places;
  std::int64_t count = 0;
  for (std::int64_t flat = 0; flat < mask.size(); ++flat) {
    if (!mask.data<bool>()[flat])
      continue;
    ++count;
    std::int64_t stride = mask.size();
    for (std::int64_t size : mask.shape()) {
      stride /= size;
      places.push_back(flat / stride % size);
    }
  }
  return Array({count, mask.rank()}, places);
}

/// For each element, an integer that only equal ones share. No NaN equals
/// another.
static Ints keysOf(const Array &values) {
  Ints keys = values.toVector<std::int64_t>();
  if (!isFloat(values.dtype()))
    return keys;
  std::int64_t nextNan = INT64_MAX;
  std::ranges::transform(
      values.toVector<double>(), keys.begin(), [&](double x) {
        return std::isnan(x) ? nextNan-- : std::bit_cast<std::int64_t>(x + 0.0);
      });
  return keys;
}

/// The distinct slices in the order that they first appear, which of them each
/// slice is, and how often each appears.
static Results unique(Op &op) {
  Ints axes = op.has(1) ? op.ints(1) : Ints{};
  if (axes.size() > 1)
    malformed("there may be one axis, but there are {}", axes.size());
  Tensor x = axes.empty() ? inputOfRank(op, 0, 1) : op[0];
  std::int64_t axis = axisAmong(x.rank(), axes.empty() ? 0 : axes[0]);
  Array slices = foreign::requireKnown(ops::moveAxis(x, axis, 0));
  Ints keys = keysOf(slices), firsts, which, counts;
  std::map<Ints, std::int64_t> seen;
  for (std::int64_t i = 0, count = slices.shape()[0]; i < count; ++i) {
    std::int64_t width = slices.size() / count;
    auto [entry, isNew] = seen.emplace(
        Ints(keys.begin() + i * width, keys.begin() + (i + 1) * width),
        firsts.size());
    if (isNew) {
      firsts.push_back(i);
      counts.push_back(0);
    }
    which.push_back(entry->second);
    ++counts[entry->second];
  }
  DType dtype = op.get("out_idx", DType::I32);
  return Tensors{gather(x, vectorOf(firsts), axis), vectorOf(which, dtype),
                 vectorOf(counts, dtype)};
}

static Results listDiff(Op &op) {
  Tensor x = inputOfRank(op, 0, 1);
  Ints keys = keysOf(foreign::requireKnown(concat({x, inputOfRank(op, 1, 1)})));
  std::int64_t count = fixedSize(x, 0);
  std::set<std::int64_t> dropped(keys.begin() + count, keys.end());
  Ints kept;
  for (std::int64_t i = 0; i < count; ++i)
    if (!dropped.contains(keys[i]))
      kept.push_back(i);
  return Tensors{gather(x, vectorOf(kept)),
                 vectorOf(kept, op.get("out_idx", DType::I32))};
}

static Results partition(Op &op) {
  constexpr std::int64_t kMostPartitions = 1 << 16;
  auto count = op.get<std::int64_t>("num_partitions");
  if (count < 1 || count > kMostPartitions)
    malformed("num_partitions must be from 1 to {}, not {}", kMostPartitions,
              count);
  std::vector<Ints> members(count);
  std::int64_t row = 0;
  for (std::int64_t part : op.known(1).toVector<std::int64_t>()) {
    if (part < 0 || part >= count)
      malformed("there is no partition {} among {}", part, count);
    members[part].push_back(row++);
  }
  Tensor rows = ops::mergeAxes(op[0], 0, op[1].rank());
  Tensors parts;
  for (const Ints &each : members)
    parts.push_back(gather(rows, vectorOf(each)));
  return parts;
}

/// Intersection over union. A box is two opposite corners, in either order.
static float overlapOf(const float *a, const float *b) {
  float areaA = 1, areaB = 1, shared = 1;
  for (int axis : {0, 1}) {
    auto [lowA, highA] = std::minmax(a[axis], a[axis + 2]);
    auto [lowB, highB] = std::minmax(b[axis], b[axis + 2]);
    areaA *= highA - lowA;
    areaB *= highB - lowB;
    shared *= std::max(std::min(highA, highB) - std::max(lowA, lowB), 0.F);
  }
  return areaA > 0 && areaB > 0 ? shared / (areaA + areaB - shared) : 0;
}

namespace {
struct Candidate {
  float score;
  std::int64_t box;
  /// How many of the chosen boxes its score has allowed for.
  std::size_t compared = 0;

  bool operator<(const Candidate &other) const {
    return score < other.score || (score == other.score && box > other.box);
  }
};
} // namespace

/// Takes the best box that is left, again and again. One that overlaps a chosen
/// box too much is dropped or, with a sigma, loses some of its score.
static std::vector<Candidate> chooseBoxes(Op &op, std::int64_t most) {
  if (op[0].shape() != Shape{fixedSize(inputOfRank(op, 1, 1), 0), 4})
    malformed("each score needs a box of 4 numbers");
  auto boxes = op.known(0).toVector<float>();
  auto setting = [&](std::size_t input, double fallback) {
    return op.has(input) ? op.known(input).item<float>()
                         : static_cast<float>(fallback);
  };
  float mostOverlap = setting(3, op.get("iou_threshold", 0.5));
  float leastScore = setting(4, -HUGE_VAL), sigma = setting(5, 0);

  std::priority_queue<Candidate> waiting;
  for (std::int64_t box = 0; float score : op.known(1).toVector<float>()) {
    if (score > leastScore)
      waiting.push({score, box});
    ++box;
  }
  std::vector<Candidate> chosen;
  while (std::ssize(chosen) < most && !waiting.empty()) {
    Candidate next = waiting.top();
    waiting.pop();
    float before = next.score;
    for (; next.compared < chosen.size(); ++next.compared) {
      float overlap = overlapOf(&boxes[4 * next.box],
                                &boxes[4 * chosen[next.compared].box]);
      if (sigma > 0)
        next.score *= std::exp(-0.5F / sigma * overlap * overlap);
      else if (overlap > mostOverlap)
        next.score = leastScore;
    }
    if (next.score == before)
      chosen.push_back(next);
    else if (next.score > leastScore)
      waiting.push(next);
  }
  return chosen;
}

static Results suppress(Op &op) {
  std::int64_t most = op.integer(2);
  Ints boxes;
  std::vector<float> scores;
  for (const Candidate &chosen : chooseBoxes(op, most)) {
    boxes.push_back(chosen.box);
    scores.push_back(chosen.score);
  }
  std::int64_t count = std::ssize(boxes);
  Margin rest{0, op.get("pad_to_max_output_size", false) ? most - count : 0};
  Tensors results{pad(vectorOf(boxes, DType::I32), {rest})};
  if (op.has(5))
    results.push_back(
        pad(Array({count}, scores).astype(op[1].dtype()), {rest}));
  results.emplace_back(Array::scalar(count).astype(DType::I32));
  return results;
}

/// The axes along which each of two shapes is stretched to meet the other.
static Results stretchedAxes(Op &op) {
  std::array<Ints, 2> shapes{op.ints(0), op.ints(1)};
  bool areEqual = shapes[0] == shapes[1];
  std::size_t rank = std::max(shapes[0].size(), shapes[1].size());
  Tensors results;
  for (Ints &shape : shapes) {
    shape.insert(shape.begin(), rank - shape.size(), 1);
    Ints axes;
    for (std::int64_t axis = 0; axis < std::ssize(shape); ++axis)
      if (shape[axis] == 1 && !areEqual)
        axes.push_back(axis);
    results.push_back(vectorOf(axes, op[0].dtype()));
  }
  return results;
}

Rules selectionRules() {
  return {
      {"Where", truePlaces},
      {"Unique", unique},
      {"UniqueV2", unique},
      {"UniqueWithCounts", unique},
      {"UniqueWithCountsV2", unique},
      {"ListDiff", listDiff},
      {"DynamicPartition", partition},
      {"BroadcastGradientArgs", stretchedAxes},
      {"NonMaxSuppression", suppress},
      {"NonMaxSuppressionV2", suppress},
      {"NonMaxSuppressionV3", suppress},
      {"NonMaxSuppressionV4", suppress},
      {"NonMaxSuppressionV5", suppress},
  };
}

} // namespace weft::tensorflow
