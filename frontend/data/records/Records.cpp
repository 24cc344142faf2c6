#include "weft/data/Records.h"

#include "frontend/data/Reader.h"
#include "frontend/data/open/Listing.h"
#include "frontend/data/records/Fields.h"
#include "frontend/data/records/Framing.h"
#include "frontend/data/records/RecordFiles.h"
#include "runtime/Advice.h"
#include "runtime/io/Gzip.h"

#include <fmt/ranges.h>

namespace weft::data {
namespace {

class PayloadReader final : public Reader {
public:
  explicit PayloadReader(const std::vector<FileInfo> &files)
      : records(files, nullptr) {}

  std::int64_t size() const override { return records.size(); }

  Example read(std::int64_t index) const override {
    Example made;
    records.read({&index, 1}, [&](std::size_t, std::string_view payload) {
      made = example(fromText(payload));
    });
    return made;
  }

private:
  RecordFiles records;
};

template <typename T> Array numbersOf(const Field &field) {
  Array values = Array::uninitialized({dtypeOf<T>(), {field.count()}});
  field.copyTo(values.data<T>().data());
  return values;
}

} // namespace

Record Record::parse(std::string_view bytes) {
  Record record;
  within("cannot parse a record", [&] {
    forEachField(bytes, [&](std::string_view name, std::string_view feature) {
      record.features[std::string(name)] = feature;
    });
  });
  return record;
}

std::string Record::serialize() const {
  std::string encoded;
  for (const auto &[name, feature] : features)
    appendField(encoded, name, feature);
  return encodeExample(encoded);
}

std::vector<std::string> Record::names() const {
  std::vector<std::string> names;
  for (const auto &[name, feature] : features)
    names.push_back(name);
  return names;
}

const std::string &Record::featureOf(const std::string &name) const {
  auto found = features.find(name);
  if (found == features.end())
    fail(ErrorCode::InvalidArgument, "the record has no field {:?}; it has {}",
         name, names());
  return found->second;
}

Array Record::numbers(const std::string &name) const {
  Field field(featureOf(name));
  if (field.kind() == FieldKind::Strings)
    fail(ErrorCode::InvalidArgument,
         "the field {:?} holds strings, not numbers", name);
  return field.kind() == FieldKind::Integers ? numbersOf<std::int64_t>(field)
                                             : numbersOf<float>(field);
}

std::vector<std::string> Record::strings(const std::string &name) const {
  Field field(featureOf(name));
  if (field.kind() != FieldKind::Strings && field.kind() != FieldKind::None)
    fail(ErrorCode::InvalidArgument, "the field {:?} holds {}, not strings",
         name, describe(field.kind()));
  std::vector<std::string_view> views = field.strings();
  return {views.begin(), views.end()};
}

Record &Record::setNumbers(const std::string &name, const Array &values) {
  features[name] =
      isFloat(values.dtype())
          ? encodeFeature(values.astype(DType::F32).data<float>())
          : encodeFeature(values.astype(DType::I64).data<std::int64_t>());
  return *this;
}

Record &Record::setStrings(const std::string &name,
                           const std::vector<std::string> &values) {
  features[name] = encodeFeature(values);
  return *this;
}

Dataset readRecords(const std::string &pattern) {
  std::vector<FileInfo> files;
  std::string origin = "records";
  for (const FoundFile &found : findFiles(pattern)) {
    files.push_back(found.info);
    origin += fmt::format("\n{} {}", found.info.path, found.info.size);
  }
  return withOrigin(datasetOf(std::make_shared<PayloadReader>(files)), origin);
}

struct RecordWriter::File {
  std::string path;
  /// Null once it is closed, or once a write has failed.
  std::unique_ptr<OutputFile> output;

  std::unique_ptr<OutputFile> take() {
    if (!output)
      fail(ErrorCode::InvalidArgument, "cannot write '{}': it is closed", path);
    return std::move(output);
  }
};

RecordWriter::RecordWriter(const std::string &path)
    : file(std::make_shared<File>(
          File{path, path.ends_with(".gz") ? createGzipped(path)
                                           : OutputFile::create(path)})) {}

void RecordWriter::write(const Record &record) { write(record.serialize()); }

void RecordWriter::write(std::string_view bytes) {
  if (bytes.size() > kMaxRecordBytes)
    within(fmt::format("cannot write a record to '{}'", file->path),
           [&] { requireRecordFits(bytes.size()); });
  std::unique_ptr<OutputFile> output = file->take();
  output->write(frameRecord(bytes));
  file->output = std::move(output);
}

void RecordWriter::close() { file->take()->commit(); }

} // namespace weft::data
