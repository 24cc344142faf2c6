#include "tools/weft/Saving.h"

#include "frontend/export/Library.h"
#include "frontend/onnx/export/Write.h"
#include "frontend/saved/Notes.h"
#include "runtime/Fail.h"
#include "tools/weft/Steps.h"
#include "weft/Npy.h"

#include <fmt/ranges.h>

#include <ranges>

namespace fs = std::filesystem;

namespace weft::cli {

constexpr auto kFormats =
    std::to_array<std::pair<std::string_view, SavedFormat>>({
        {".weftmodel", SavedFormat::Model},
        {".keras", SavedFormat::Keras},
        {".h5", SavedFormat::Keras},
        {".hdf5", SavedFormat::Keras},
        {".onnx", SavedFormat::Onnx},
        {".so", SavedFormat::Library},
        {".safetensors", SavedFormat::Safetensors},
        {".npz", SavedFormat::Npz},
    });

std::optional<SavedFormat> savedFormatOf(const fs::path &path) {
  for (auto [extension, format] : kFormats)
    if (path.extension() == extension)
      return format;
  return std::nullopt;
}

std::string savedExtensions() {
  std::vector<std::string_view> extensions;
  for (auto [extension, format] : kFormats)
    extensions.push_back(extension);
  return fmt::to_string(fmt::join(extensions, ", "));
}

StepOptions stepFor(SavedFormat format, StepOptions options) {
  options.defaultBatch = format == SavedFormat::Onnx ? kUnknown : 1;
  return options;
}

static void noteScaling(const fs::path &path, const ModelDetails &details) {
  if (auto [scale, offset] = details.scaling; scale != 1 || offset != 0)
    fmt::print(stderr,
               "note: {} takes examples that have been multiplied by {} and "
               "had {} added\n",
               path.string(), scale, offset);
}

void saveGraph(const fs::path &path, const TracedGraph &graph,
               const ModelDetails &details) {
  if (savedFormatOf(path) == SavedFormat::Onnx)
    onnx::write(path, graph, details);
  else
    library::write(path, graph, details);
  noteScaling(path, details);
}

static TracedGraph trace(const keras::ModelFile &file, SavedFormat format) {
  try {
    return traceStep(Session(), file, stepFor(format));
  } catch (const Error &error) {
    fail(error.code(),
         "--save needs more sizes than the model gives, so save a .weftmodel "
         "or weights, and export those with `weft compile`: {}",
         error.what());
  }
}

void checkSavable(const fs::path &path, const keras::ModelFile &file,
                  const nn::Training &training) {
  SavedFormat format = savedFormatOf(path).value();
  if (format == SavedFormat::Keras)
    keras::checkSavable(file.model(), training);
  else if (format == SavedFormat::Onnx)
    onnx::checkWritable(trace(file, format));
  else if (format == SavedFormat::Library)
    library::checkWritable(path, trace(file, format));
}

/// A model whose compile settings Weft does not understand can still be saved.
static std::optional<nn::Training> trainingOf(const keras::ModelFile &file) {
  try {
    return file.training();
  } catch (const Error &error) {
    fmt::print(stderr, "note: the compile settings are left out: {}\n",
               error.what());
    return std::nullopt;
  }
}

void save(const fs::path &path, const keras::ModelFile &file,
          ModelDetails details, const std::optional<nn::Training> &training) {
  SavedFormat format = savedFormatOf(path).value();
  if ((format == SavedFormat::Safetensors || format == SavedFormat::Npz) &&
      file.model().variables().empty())
    fail(ErrorCode::InvalidArgument,
         "{} would be empty: the model has no weights but constants",
         path.string());
  switch (format) {
  case SavedFormat::Model:
    details.notes[kCompileSettingsNote] = file.compileSettings();
    return SavedModel::save(path, file.model(), details);
  case SavedFormat::Keras:
    keras::save(path, file.model(), training ? training : trainingOf(file));
    return noteScaling(path, details);
  case SavedFormat::Onnx:
  case SavedFormat::Library:
    return saveGraph(path, trace(file, format), details);
  case SavedFormat::Safetensors:
    return checkpoint::State().add("", file.model().variables()).save(path);
  case SavedFormat::Npz:
    return saveNpz(path, file.model().weights());
  }
}

} // namespace weft::cli
