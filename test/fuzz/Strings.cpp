// What comes in a flag, an argument or a variable of the environment.
#include "frontend/checkpoint/Pattern.h"
#include "frontend/data/Classes.h"
#include "frontend/data/open/Listing.h"
#include "frontend/data/open/Slice.h"
#include "frontend/distribute/SlurmLists.h"
#include "frontend/distribute/TfConfig.h"
#include "ir/DeviceName.h"
#include "runtime/Memory.h"
#include "test/fuzz/Input.h"
#include "weft/Ops.h"

namespace weft::fuzz {

using namespace distribute;

template <typename T> static T accepted(std::optional<T> parsed) {
  if (!parsed)
    throw Error(ErrorCode::InvalidArgument, "it does not parse");
  return *parsed;
}

static void readDeviceName(const Parts &parts) {
  std::string plain = accepted(ir::DeviceName::parse(parts[0])).str();
  std::optional again = ir::DeviceName::parse(plain);
  require(again && again->str() == plain, "a device's name reads back");
}

static void readTfConfig(const Parts &parts) {
  attempt([&] { parseCluster(parts[0]); });
  Membership membership = accepted(parseMembership(parts[0]));
  attempt([&] {
    require(parseMembership(toTfConfig(membership))->task == membership.task,
            "a task reads back");
  });
}

static void readSlurmLists(const Parts &parts) {
  constexpr std::size_t kMost = 2048;
  require(accepted(expandNodes(parts[0], kMost)).size() <= kMost &&
              accepted(expandCounts(partAt(parts, 1), kMost)).size() <= kMost,
          "a list is no longer than was asked");
}

static void readPattern(const Parts &parts) {
  checkpoint::Pattern pattern(parts[0]);
  pattern.matches(partAt(parts, 1).substr(0, NAME_MAX));
  pattern.fill({{"epoch", 3}, {"loss", 0.25}});
}

static void readSlice(const Parts &parts) {
  data::Dataset whole(Array::zeros({10}));
  require(data::applySlice(whole, parts[0]).knownSize() <= 10,
          "a slice is no larger than the whole");
}

static void readNames(const Parts &parts) {
  std::vector<FileInfo> files;
  for (const std::string &name : parts) {
    data::kindOfName(name);
    data::isMarker(name);
    files.push_back({name});
  }
  data::missingShards(files);
  data::Classes classes = data::Classes::sorted(parts);
  require(classes.find(parts[0]).has_value(), "a class has a number");
}

static void readByteCount(const Parts &parts) { accepted(readSize(parts[0])); }

static void readEinsum(const Parts &parts) {
  einsum(parts[0], placeholder({DType::F32, {2, 3, 3}}, "a"),
         placeholder({DType::F32, {2, 3, 3}}, "b"));
}

Readers stringReaders() {
  return {{"device", readDeviceName}, {"tf-config", readTfConfig},
          {"slurm", readSlurmLists},  {"pattern", readPattern},
          {"slice", readSlice},       {"names", readNames},
          {"size", readByteCount},    {"einsum", readEinsum}};
}

} // namespace weft::fuzz
