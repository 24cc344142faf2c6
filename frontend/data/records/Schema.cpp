#include "frontend/data/records/Schema.h"

#include "frontend/data/images/Decode.h"
#include "frontend/nn/Shapes.h"
#include "runtime/Fail.h"

#include <fmt/ranges.h>

#include <numeric>
#include <ranges>
#include <set>

namespace weft::data {
namespace {

using Meaning = Decoder::Meaning;

/// How often each value was seen.
template <typename T> struct Tally : std::map<T, std::int64_t> {
  std::pair<T, std::int64_t> commonest() const {
    return *std::ranges::max_element(*this, {}, &Tally::value_type::second);
  }
};

/// What the sample's records have in one field, where they have anything.
struct Observed {
  Tally<FieldKind> kinds;
  /// In numbers, or in the bytes of a string.
  Tally<std::int64_t> lengths;
  /// As pixels, where other fields give a height and a width that fit.
  Tally<std::int64_t> channels;
  std::int64_t records = 0, images = 0;
};

void passOver(const Error &) {}

bool isImage(std::string_view bytes) {
  return imageFormatOf(bytes.substr(0, kImageMagicBytes)).has_value();
}

/// "image/height" goes with "image/encoded", and "height" with "image_raw".
std::string sibling(const std::string &field, std::string_view name) {
  return field.substr(0, field.rfind('/') + 1).append(name);
}

std::optional<std::int64_t>
channelsOf(const std::string &name, std::int64_t length,
           const std::map<std::string, Field> &fields) {
  auto side = [&](std::string_view which) {
    auto found = fields.find(sibling(name, which));
    return found == fields.end() ? 0 : sideIn(found->second).value_or(0);
  };
  std::int64_t area = side("height") * side("width");
  if (area <= 1 || length % area != 0)
    return std::nullopt;
  // Unless the record says so, four bytes a pixel may as well be one float.
  std::int64_t channels = length / area,
               stated = std::max(side("depth"), side("channels"));
  bool fits = stated > 0 ? channels == stated : channels == 1 || channels == 3;
  return fits ? std::optional(channels) : std::nullopt;
}

class Inference {
public:
  Inference(const RecordFiles &records, const std::string &source,
            const Reading &options, const DeclaredTypes &declared)
      : records(records), source(source), options(options), declared(declared) {
    // The pass that leaves out bad examples reports them.
    if (options.onBadExample)
      onDamage = passOver;
  }

  Schema run() {
    observeSample();
    std::vector<std::string> features = options.features,
                             labels = options.labels;
    if (features.empty())
      features = {"image"};
    if (!options.labelSource.empty())
      labels.clear();
    else if (labels.empty() && observed.contains("label") &&
             std::ranges::count(features, "label") == 0)
      labels = {"label"};

    for (const std::string &name : features)
      schema.features.push_back(featureDecoder(name));
    for (const std::string &name : labels)
      if (options.usesLabels)
        schema.labels.push_back(labelDecoder(name));
      else if (observed.contains(name) && observed.at(name).records > 0)
        labelDecoder(name); // For the names of its classes.
    return std::move(schema);
  }

private:
  void observeSample() {
    constexpr std::int64_t kSampleSize = 64;
    std::vector<std::int64_t> sample(std::min(kSampleSize, records.size()));
    for (std::int64_t i = 0; i < std::ssize(sample); ++i)
      sample[i] = i * records.size() / std::ssize(sample);
    records.read(
        sample, [&](std::size_t, std::string_view record) { observe(record); },
        onDamage);
  }

  void observe(std::string_view record) {
    std::map<std::string, Field> fields;
    forEachField(record, [&](std::string_view name, std::string_view feature) {
      fields[std::string(name)] = Field(feature);
    });
    for (const auto &[name, field] : fields) {
      Observed &seen = observed[name];
      std::int64_t length = field.count();
      if (length == 0)
        continue;
      if (field.kind() == FieldKind::Strings) {
        length = std::ssize(field.firstString());
        seen.images += isImage(field.firstString());
      }
      ++seen.records;
      ++seen.kinds[field.kind()];
      ++seen.lengths[length];
      if (std::optional channels = channelsOf(name, length, fields))
        ++seen.channels[*channels];
    }
  }

  const Observed &find(const std::string &name) const {
    auto found = observed.find(name);
    if (found == observed.end())
      fail(ErrorCode::InvalidArgument,
           "the records of {} have no field {:?}; choose the feature and the "
           "label among {}",
           source, name, listFields());
    if (found->second.records == 0)
      fail(ErrorCode::InvalidArgument, "the field {:?} of {} is empty", name,
           source);
    return found->second;
  }

  std::string listFields() const {
    constexpr std::size_t kMaxListed = 50;
    std::vector<std::string> listed;
    for (const auto &[name, seen] : observed | std::views::take(kMaxListed))
      listed.push_back(fmt::format("{:?} ({})", name,
                                   seen.images > 0 ? "images"
                                   : seen.records > 0
                                       ? describe(seen.kinds.commonest().first)
                                       : "empty"));
    if (observed.size() > kMaxListed)
      listed.push_back(fmt::format("{} more", observed.size() - kMaxListed));
    return fmt::format("[{}]", fmt::join(listed, ", "));
  }

  /// A batch pads sequences, so taking rows for sequences would hide one that
  /// is short. Hence only token ids and text may differ unasked, and only if
  /// they do so commonly.
  bool isSequence(const Observed &seen, FieldKind kind) const {
    return kind != FieldKind::Floats &&
           seen.lengths.commonest().second * 4 < seen.records * 3;
  }

  Decoder decoderOf(const std::string &name) {
    const Observed &seen = find(name);
    Decoder decoder{.name = name,
                    .slot = schema.picker.want(name),
                    .kind = seen.kinds.commonest().first};
    ArrayType &type = decoder.type;
    type.dtype = decoder.kind == FieldKind::Floats     ? DType::F32
                 : decoder.kind == FieldKind::Integers ? DType::I64
                                                       : DType::U8;
    type.shape = {isSequence(seen, decoder.kind)
                      ? kUnknown
                      : seen.lengths.commonest().first};
    if (auto known = declared.find(name); known != declared.end()) {
      type.shape = known->second.shape;
      if (decoder.kind == FieldKind::Strings)
        type.dtype = known->second.dtype;
    } else if (seen.images > 0 && seen.images * 2 >= seen.records) {
      decoder.meaning = Meaning::Image;
    }
    return decoder;
  }

  Decoder featureDecoder(const std::string &name) {
    Decoder decoder = decoderOf(name);
    decoder.image = options.image;
    const Observed &seen = find(name);
    Shape &shape = decoder.type.shape;
    if (shape.empty())
      shape = {1};
    if (decoder.meaning == Meaning::Image || declared.contains(name))
      return decoder;

    bool isText = decoder.kind == FieldKind::Strings && options.encoder;
    if (!seen.channels.empty() &&
        seen.channels.commonest().second * 2 > seen.records) {
      decoder.meaning = Meaning::Pixels;
      decoder.heightSlot = schema.picker.want(sibling(name, "height"));
      decoder.widthSlot = schema.picker.want(sibling(name, "width"));
      shape = {kUnknown, kUnknown, seen.channels.commonest().first};
    } else if (isText ||
               (options.maxLength && seen.lengths.rbegin()->first > 1)) {
      shape = {kUnknown};
    } else if (decoder.kind == FieldKind::Strings && mustBeImage(shape[0])) {
      decoder.meaning = Meaning::Image; // Decoding says what is wrong with it.
    }
    return decoder;
  }

  /// Whether images are asked for, and so many bytes are not one's raw pixels.
  bool mustBeImage(std::int64_t bytes) const {
    const auto &[height, width, channels, layout] = options.image;
    return options.features.size() <= 1 && channels != kUnknown &&
           (bytes == kUnknown ||
            bytes != nn::elementCount({height, width, channels}));
  }

  Decoder labelDecoder(const std::string &name) {
    Decoder decoder = decoderOf(name);
    bool isRaw = declared.contains(name) &&
                 decoder.type != ArrayType{DType::U8, {kUnknown}};
    if (decoder.kind != FieldKind::Strings) {
      if (decoder.isOneNumber())
        decoder.type.shape = {};
    } else if (decoder.meaning != Meaning::Image && !isRaw) {
      decoder.meaning = Meaning::ClassName;
      decoder.type = {DType::I32, {}};
      bool isFirst = schema.classes.empty();
      decoder.classes = isFirst && !options.classes.empty()
                            ? Classes(options.classes)
                            : classesIn(decoder);
      if (isFirst)
        schema.classes = decoder.classes.names();
    }
    return decoder;
  }

  Classes classesIn(const Decoder &label) const {
    constexpr std::int64_t kChunk = 4096;
    std::set<std::string, std::less<>> found;
    std::vector<Field> fields;
    auto note = [&](std::size_t, std::string_view record) {
      schema.picker.pick(record, fields);
      std::string_view name = label.stringIn(fields[label.slot]);
      if (!found.contains(name))
        found.emplace(name);
    };
    for (std::int64_t first = 0; first < records.size(); first += kChunk) {
      std::vector<std::int64_t> chunk(std::min(kChunk, records.size() - first));
      std::iota(chunk.begin(), chunk.end(), first);
      records.read(chunk, note,
                   options.usesLabels ? onDamage : DamageHandler(passOver));
    }
    return Classes::sorted({found.begin(), found.end()});
  }

  const RecordFiles &records;
  const std::string &source;
  const Reading &options;
  const DeclaredTypes &declared;
  DamageHandler onDamage;
  std::map<std::string, Observed> observed;
  Schema schema;
};

} // namespace

std::size_t FieldPicker::want(const std::string &name) {
  return slots.emplace(name, slots.size()).first->second;
}

void FieldPicker::pick(std::string_view record,
                       std::vector<Field> &fields) const {
  fields.assign(slots.size(), Field());
  forEachField(record, [&](std::string_view name, std::string_view feature) {
    if (auto found = slots.find(name); found != slots.end())
      fields[found->second] = Field(feature);
  });
}

Schema inferSchema(const RecordFiles &records, const std::string &source,
                   const Reading &options, const DeclaredTypes &declared) {
  return Inference(records, source, options, declared).run();
}

} // namespace weft::data
