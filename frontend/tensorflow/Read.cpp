#include "frontend/tensorflow/Read.h"

#include "frontend/tensorflow/Interface.h"
#include "frontend/tensorflow/Weights.h"
#include "runtime/Advice.h"

#include "llvm/ADT/StringRef.h"

namespace weft::tensorflow {
namespace {
namespace fs = std::filesystem;
using messages::MetaGraphDef;

constexpr std::array kSavedModelFiles = {"saved_model.pb", "saved_model.pbtxt"};

/// Any of the three kinds of file, as the middle one.
struct Opened {
  std::string kind;
  MetaGraphDef meta = {};
  std::size_t bytes = 0;
  /// The prefix of the checkpoint that goes with it, if there is one.
  fs::path checkpoint = {};
};

std::string extensionOf(const fs::path &path) {
  return llvm::StringRef(path.extension().native()).lower();
}

/// The message's file, if `path` is a SavedModel's folder or that file.
std::optional<fs::path> savedModelAt(const fs::path &path) {
  std::error_code missing;
  for (const char *name : kSavedModelFiles)
    if (path.filename() == name)
      return path;
    else if (fs::exists(path / name, missing))
      return path / name;
  return std::nullopt;
}

MetaGraphDef &chooseGraph(messages::SavedModel &saved,
                          const std::vector<std::string> &tags) {
  if (saved.meta_graphs().empty())
    fail(ErrorCode::InvalidArgument, "it holds no graph");
  if (tags.empty() && saved.meta_graphs_size() == 1)
    return *saved.mutable_meta_graphs(0);
  std::set<std::string> wanted(tags.begin(), tags.end());
  if (wanted.empty())
    wanted = {"serve"};
  std::vector<std::string> offered;
  for (MetaGraphDef &meta : *saved.mutable_meta_graphs()) {
    const auto &own = meta.meta_info_def().tags();
    if (std::set<std::string>(own.begin(), own.end()) == wanted)
      return meta;
    offered.push_back(fmt::to_string(fmt::join(own, ",")));
  }
  fail(ErrorCode::NotFound,
       "it has no graph with the tags {}; choose one with --tags: {:.1000}",
       fmt::join(wanted, ","), fmt::to_string(fmt::join(offered, " or ")));
}

Opened open(const fs::path &path, const ImportOptions &options) {
  if (std::optional<fs::path> file = savedModelAt(path)) {
    Opened opened{"SavedModel"};
    fs::path folder = file->parent_path();
    messages::SavedModel saved;
    opened.bytes = readMessage(
        *file == path ? path : fileInside(folder, file->filename()), saved);
    opened.meta.Swap(&chooseGraph(saved, options.tags));
    if (isCheckpoint(folder / "variables/variables"))
      opened.checkpoint =
          fileInside(folder, "variables/variables.index").replace_extension();
    return opened;
  }
  if (isCheckpoint(path))
    fail(ErrorCode::InvalidArgument,
         "it is a checkpoint, which holds no graph; give the model, such as a "
         ".meta file, and --weights {}",
         path.string());
  if (!options.tags.empty())
    fail(ErrorCode::InvalidArgument, "only a SavedModel has tags");
  if (extensionOf(path) != ".meta") {
    Opened opened{"GraphDef"};
    opened.bytes = readMessage(path, *opened.meta.mutable_graph_def());
    return opened;
  }
  Opened opened{"MetaGraphDef"};
  opened.bytes = readMessage(path, opened.meta);
  if (fs::path prefix = fs::path(path).replace_extension();
      isCheckpoint(prefix))
    opened.checkpoint = prefix;
  return opened;
}

} // namespace

bool isModel(const fs::path &path) {
  std::string extension = extensionOf(path);
  return extension == ".pb" || extension == ".pbtxt" || extension == ".meta" ||
         savedModelAt(path) || isCheckpoint(path);
}

std::vector<fs::path> filesOf(const fs::path &path,
                              const ImportOptions &options) {
  std::optional<fs::path> saved = savedModelAt(path);
  std::vector<fs::path> files = {saved.value_or(path)};
  std::vector<fs::path> checkpoints;
  if (saved)
    checkpoints.push_back(saved->parent_path() / "variables/variables");
  else if (extensionOf(path) == ".meta")
    checkpoints.push_back(fs::path(path).replace_extension());
  if (!options.weights.empty())
    checkpoints.push_back(options.weights);
  for (const fs::path &checkpoint : checkpoints)
    if (isCheckpoint(checkpoint))
      std::ranges::move(checkpointFiles(checkpoint), std::back_inserter(files));
  return files;
}

foreign::File read(const fs::path &path, const ImportOptions &options) {
  return within(path.string(), [&] {
    auto [kind, meta, bytes, checkpoint] = open(path, options);
    if (meta.graph_def().node().empty())
      fail(ErrorCode::InvalidArgument, "it holds no nodes, or is no {}", kind);
    Library library(meta.graph_def(), bytes);
    Network network(meta.graph_def(), library);
    foreign::File file{.kind = "TensorFlow " + kind,
                       .graph = graphBetweenEnds(network, meta, options),
                       .rules = &rules(),
                       .signatures = signaturesOf(meta)};
    extractWeights(file.graph, network, meta, {checkpoint, options.weights});
    return file;
  });
}

} // namespace weft::tensorflow
