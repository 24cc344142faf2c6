#include "tools/weft/Sources.h"

#include "frontend/data/open/Adapt.h"
#include "frontend/data/text/SubwordsFile.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Fail.h"
#include "runtime/io/FileSystem.h"
#include "tools/common/Values.h"
#include "tools/weft/Classes.h"
#include "tools/weft/Output.h"
#include "tools/weft/Parts.h"

namespace weft::cli {

/// The notes in which a saved model keeps --max-length and --layout nchw.
constexpr const char *kMaxLengthNote = "max_length", *kLayoutNote = "layout";
/// The names of its label columns, as a list in JSON.
constexpr const char *kLabelsNote = "label_columns";
constexpr std::int64_t kBadExamplesShown = 5;

static std::optional<data::Layout> layoutOf(const SourceOptions &options,
                                            const ModelDetails &kept) {
  if (options.layout || !kept.notes.contains(kLayoutNote))
    return options.layout;
  return data::Layout::Nchw;
}

/// Nothing, unless the input can take an image.
static std::optional<data::ImageShape>
asImage(const Shape &input, std::optional<data::Layout> layout) {
  using enum data::Layout;
  if (input.size() == 2)
    return data::ImageShape{input[0], input[1], /*channels=*/1};
  if (input.size() != 3)
    return std::nullopt;
  if (layout != Nchw && data::isChannelCount(input[2]))
    return data::ImageShape{input[0], input[1], input[2], Nhwc};
  if (layout != Nhwc && data::isChannelCount(input[0]))
    return data::ImageShape{input[1], input[2], input[0], Nchw};
  if (layout)
    fail(ErrorCode::InvalidArgument,
         "--layout: the model takes examples of {}, which would have {} "
         "channels, and images have 1, 3 or 4",
         nn::describe(input), input[layout == Nchw ? 0 : 2]);
  return std::nullopt;
}

/// That of the first input with the most axes.
static Shape mainInput(const nn::Model &model) {
  auto rank = [](const Port &port) { return port.type.shape.size(); };
  return nn::exampleShape(
      std::ranges::max(model.inputs(), {}, rank).type.shape);
}

static std::vector<std::string> labelNamesOf(const ModelDetails &kept) {
  if (!kept.notes.contains(kLabelsNote))
    return {};
  try {
    return Json::parse(kept.notes.at(kLabelsNote));
  } catch (const Json::exception &) {
    fail(ErrorCode::InvalidArgument,
         "the model's note \"{}\" is not a list of names", kLabelsNote);
  }
}

static data::Reading openOptions(const SourceOptions &options,
                                 const ModelDetails &kept) {
  data::Reading reading = options.reading;
  reading.scaling = {options.scale.value_or(kept.scaling.scale),
                     options.offset.value_or(kept.scaling.offset)};
  reading.classes = kept.classes;
  reading.columnNames = kept.columnNames;
  reading.labelNames = labelNamesOf(kept);
  reading.encoder = options.vocabulary
                        ? data::SubwordEncoder::load(*options.vocabulary)
                        : kept.encoder;
  if (!reading.maxLength && kept.notes.contains(kMaxLengthNote))
    reading.maxLength = parseInteger(kept.notes.at(kMaxLengthNote), 1);
  if (options.skipBadExamples)
    reading.onBadExample = [](const Error &) {};
  return reading;
}

static data::Source openAndReport(const std::string &name,
                                  data::Reading reading, const Team &team) {
  bool isPart = namesParts(name);
  auto open = [&] {
    return isPart ? openOwnPart(name, reading, team)
                  : data::openSource(name, reading);
  };
  if (!reading.onBadExample || !(team.isChief() || isPart))
    return open();
  auto skipped = std::make_shared<std::atomic<std::int64_t>>();
  reading.onBadExample = [skipped](const Error &error) {
    if (++*skipped <= kBadExamplesShown)
      fmt::print(stderr, "note: {}\n", error.what());
  };
  data::Source source = open();
  fmt::print(stderr, "note: skipped {} bad example{} of {}, and kept {}\n",
             skipped->load(), *skipped == 1 ? "" : "s",
             withRank(name, std::to_string(team.workers.rank())),
             source.kept.size());
  return source;
}

/// A record's strings may be raw pixels, but those are not all printable.
static bool startsWithText(const data::Dataset &source) {
  constexpr std::int64_t kSample = 64;
  auto isPrintable = [](unsigned char c) { return std::isprint(c) != 0; };
  for (const data::Example &each : source.take(kSample))
    if (!data::mayBeText(each.x()) ||
        !std::ranges::all_of(data::asText(each.x()), isPrintable))
      return false;
  return true;
}

static void checkText(const std::string &name, const data::Source &source,
                      const std::optional<data::SubwordEncoder> &encoder,
                      const TrainedModel &trained) {
  if (encoder && trained.tokens && encoder->size() > *trained.tokens)
    fail(ErrorCode::InvalidArgument,
         "the vocabulary has {0} ids, but the model's embedding has {1} rows; "
         "its input_dim must be at least {0}",
         encoder->size(), *trained.tokens);
  if (encoder || source.format == data::Format::Npz)
    return;
  if (source.format == data::Format::Text ||
      (source.format == data::Format::TfRecord &&
       startsWithText(source.examples)) ||
      (trained.tokens &&
       data::mayBeText(data::firstExample(source.examples).x())))
    fail(ErrorCode::InvalidArgument,
         "{} is text, which needs --vocabulary FILE; `weft train "
         "--build-vocabulary SIZE` makes one",
         name);
}

/// Cuts each sequence, or pads it with zeros.
static data::Dataset withLength(const data::Dataset &source,
                                std::int64_t length) {
  return source.map([length](data::Example each) {
    for (auto &[name, array] : each.features) {
      if (array.rank() != 1)
        continue;
      Array fitted = Array::zeros({length}, array.dtype());
      std::ranges::copy(array.rows(0, std::min(array.size(), length)).bytes(),
                        fitted.bytes().begin());
      array = fitted;
    }
    return each;
  });
}

data::Source openSource(const SourceOptions &options,
                        const TrainedModel &trained, const Team &team,
                        Labels labels) {
  Shape input = mainInput(trained.file.model());
  std::optional<data::Layout> layout = layoutOf(options, trained.details);
  data::Reading reading = openOptions(options, trained.details);
  reading.image = asImage(input, layout)
                      .value_or(data::ImageShape{
                          .layout = layout.value_or(data::Layout::Nhwc)});
  if (reading.maxLength && input.size() > 2)
    fail(ErrorCode::InvalidArgument,
         "--max-length is for sequences, and the model takes examples of {}",
         nn::describe(input));
  reading.usesLabels = labels == Labels::Used;
  if (!reading.usesLabels)
    reading.classes.clear();

  data::Source source = openAndReport(options.data, reading, team);
  if (team.isChief())
    for (const std::string &note : source.notes)
      fmt::print(stderr, "note: {}\n", note);
  data::Dataset &examples = source.examples;
  if (!examples.encoder)
    examples.encoder = reading.encoder;
  checkText(options.data, source, examples.encoder, trained);
  if (labels == Labels::Used)
    examples = withClassesFor(trained, examples, options.data, team);

  bool areTokens = examples.encoder || reading.maxLength;
  auto isLikeMain = [&](const Port &port) {
    return nn::exampleShape(port.type.shape) == input;
  };
  if (areTokens && input.size() == 1 && input.front() != kUnknown &&
      std::ranges::all_of(trained.file.model().inputs(), isLikeMain))
    examples = withLength(examples, input.front());
  // Numbers with two axes may be the steps of a sequence.
  else if (input.size() != 2 ||
           (!areTokens &&
            data::firstExample(examples).x().dtype() == DType::U8))
    examples = data::fitImages(examples, reading.image);
  return source;
}

std::string describeWork(std::string_view verb, const ModelOptions &model,
                         const SourceOptions &source) {
  // A URL's query may be a secret.
  auto shown = [](const std::string &path) {
    return isUrl(path) ? path.substr(0, path.find('?')) : path;
  };
  return fmt::format("{} {} on {}", verb, shown(model.path),
                     shown(source.data));
}

ModelDetails detailsOf(const SourceOptions &options,
                       const data::Source &source) {
  const data::Dataset &examples = source.examples;
  ModelDetails details{.scaling = examples.scaling,
                       .classes = examples.classes,
                       .columnNames = examples.columnNames,
                       .encoder = examples.encoder};
  if (examples.classes.empty())
    details.notes[kClassNamesNote] = "none";
  if (!source.labelNames.empty())
    details.notes[kLabelsNote] = Json(source.labelNames)
                                     .dump(-1, ' ', /*ensure_ascii=*/false,
                                           Json::error_handler_t::replace);
  if (options.reading.maxLength)
    details.notes[kMaxLengthNote] = std::to_string(*options.reading.maxLength);
  if (options.layout == data::Layout::Nchw)
    details.notes[kLayoutNote] = "nchw";
  return details;
}

data::SubwordEncoder buildVocabulary(const SourceOptions &options,
                                     std::int64_t size) {
  if (namesParts(options.data))
    fail(ErrorCode::InvalidArgument,
         "--build-vocabulary needs all the text, and {} names a part for each "
         "worker; build one first, and give it as --vocabulary",
         options.data);
  // An encoder, even one of bytes alone, tells every format to expect text.
  data::Reading reading = openOptions(
      options,
      {.encoder = data::SubwordEncoder::parse(data::formatSubwords({}))});
  if (reading.maxLength)
    reading.maxLength = INT64_MAX;
  data::Dataset texts = data::openSource(options.data, reading).examples;
  if (!texts.encoder)
    fail(ErrorCode::InvalidArgument, "--build-vocabulary: {} has no text",
         options.data);
  return data::SubwordEncoder::build(texts, size);
}

} // namespace weft::cli
