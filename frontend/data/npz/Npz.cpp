#include "frontend/data/npz/Npz.h"

#include "frontend/data/ColumnKinds.h"
#include "frontend/data/Reader.h"
#include "frontend/data/npz/StoredArray.h"
#include "runtime/Advice.h"
#include "runtime/io/Zip.h"

#include <fmt/ranges.h>

#include <ranges>

namespace weft::data {
namespace {

using Member = std::vector<NamedArray> Example::*;

struct Column {
  Member member;
  /// Its name in an example, and in the file.
  std::string port, key;
  StoredArray array;
};

/// One file's columns: features, labels and then weights.
struct Part {
  std::vector<Column> columns;
  std::int64_t firstIndex = 0;

  std::int64_t size() const { return columns.front().array.type().shape[0]; }

  /// Arrays for one example, or with `rows` for so many.
  Example allocate(std::optional<std::int64_t> rows = std::nullopt) const {
    Example made;
    for (const Column &column : columns) {
      ArrayType type = column.array.type();
      if (rows)
        type.shape.front() = *rows;
      else
        type.shape.erase(type.shape.begin());
      (made.*column.member)
          .push_back({column.port, Array::uninitialized(type)});
    }
    return made;
  }

  std::string describe() const {
    std::vector<std::string> described;
    for (const Column &column : columns) {
      ArrayType type = column.array.type();
      type.shape.front() = kUnknown;
      described.push_back(fmt::format("{} {}", column.key, type.str()));
    }
    return fmt::format("[{}]", fmt::join(described, ", "));
  }
};

class NpzReader final : public Reader {
public:
  explicit NpzReader(std::vector<Part> parts) : parts(std::move(parts)) {}

  std::int64_t size() const override {
    return parts.back().firstIndex + parts.back().size();
  }

  Example read(std::int64_t index) const override {
    Example made = parts.front().allocate();
    readRows({&index, 1}, made);
    return made;
  }

  bool readRows(std::span<const std::int64_t> indices,
                const Example &batch) const override {
    std::vector<std::byte *> targets;
    for (auto [kind, member] : kColumnKinds)
      for (const NamedArray &column : batch.*member)
        targets.push_back(column.array.bytes().data());

    for (std::int64_t row = 0, count = 0; row < std::ssize(indices);
         row += count) {
      const Part &part = *std::prev(
          std::ranges::upper_bound(parts, indices[row], {}, &Part::firstIndex));
      std::int64_t first = indices[row] - part.firstIndex,
                   most =
                       std::min(std::ssize(indices) - row, part.size() - first);
      // Neighbours come in one read.
      count = 1;
      while (count < most && indices[row + count] == indices[row] + count)
        ++count;
      for (std::size_t i = 0; i < targets.size(); ++i) {
        const StoredArray &array = part.columns[i].array;
        array.read(first, count, targets[i] + (row * array.bytesPerRow()));
      }
    }
    return true;
  }

private:
  std::vector<Part> parts;
};

std::vector<Column> openColumns(const std::string &path,
                                const OpenOptions &options, ArrayStore &store) {
  if (path.ends_with(".npy"))
    return {{&Example::features, "", "x", store.open(path)}};

  ZipReader archive(path);
  std::vector<NpzMember> members = membersOf(archive);
  auto failToFind = [&](std::string_view name) {
    fail(ErrorCode::InvalidArgument,
         "{} has no array {}; it holds [{}]. Choose among them with --feature "
         "and --label, or save one with numpy.savez(file, x=examples, "
         "y=labels)",
         path, name,
         fmt::join(members | std::views::transform(&NpzMember::name), ", "));
  };

  std::vector<Column> columns;
  for (auto [kind, member] : kColumnKinds) {
    std::span<const std::string> chosen;
    if (member != &Example::weights)
      chosen = member == &Example::features ? options.features : options.labels;
    if (member == &Example::labels && !options.labelSource.empty())
      continue;
    for (const std::string &name : chosen) {
      auto found = std::ranges::find(members, name, &NpzMember::name);
      if (found == members.end())
        failToFind(name);
      columns.push_back({member, chosen.size() > 1 ? name : "", name,
                         store.open(archive, *found)});
    }
    for (const NpzMember &stored : members) {
      std::size_t slash = stored.name.find('/');
      std::string port =
          slash == std::string::npos ? "" : stored.name.substr(slash + 1);
      if (chosen.empty() && stored.name == keyOf(kind, port))
        columns.push_back(
            {member, port, stored.name, store.open(archive, stored)});
    }
    if (columns.empty())
      failToFind(kind);
  }
  return columns;
}

void requireEqualRows(const Part &part) {
  const Column &first = part.columns.front();
  if (first.array.type().shape.empty())
    fail(ErrorCode::InvalidArgument,
         "{} is a single number, and needs a first axis of examples",
         first.key);
  for (const Column &column : part.columns)
    if (const ArrayType &type = column.array.type();
        type.shape.empty() || type.shape.front() != part.size())
      fail(ErrorCode::InvalidArgument,
           "{} is {} and {} is {}: both need one row for each example",
           first.key, first.array.type().str(), column.key, type.str());
}

/// Empty rows take no room, so a small file could claim any number of them.
void requireElements(const Part &part) {
  auto isEmpty = [](const Column &column) {
    return std::ranges::count(column.array.type().shape, 0) > 0;
  };
  const Column &first = part.columns.front();
  if (part.size() > 0 && std::ranges::all_of(part.columns, isEmpty))
    fail(ErrorCode::InvalidArgument, "{} is {}, so its examples hold nothing",
         first.key, first.array.type().str());
}

Dataset datasetOfParts(std::vector<Part> parts) {
  Example loaded;
  for (const Column &column : parts.front().columns) {
    if (parts.size() > 1 || !column.array.loaded())
      return datasetOf(std::make_shared<NpzReader>(std::move(parts)));
    (loaded.*column.member).push_back({column.port, *column.array.loaded()});
  }
  return Dataset(loaded);
}

} // namespace

Dataset openNpz(const std::vector<FileInfo> &files,
                const OpenOptions &options) {
  ArrayStore store;
  std::vector<Part> parts;
  std::int64_t count = 0;
  for (const FileInfo &file : files) {
    const Part &part =
        parts.emplace_back(Part{openColumns(file.path, options, store), count});
    within(file.path, [&] {
      requireEqualRows(part);
      requireElements(part);
      std::ignore = Dataset(part.allocate(0)); // It checks the names.
    });
    if (part.describe() != parts.front().describe())
      fail(ErrorCode::InvalidArgument, "{} holds {}, but {} holds {}",
           files.front().path, parts.front().describe(), file.path,
           part.describe());
    count += part.size();
  }
  return datasetOfParts(std::move(parts));
}

} // namespace weft::data
