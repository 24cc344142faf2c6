#include "frontend/export/Library.h"

#include "codegen/ForExport.h"
#include "codegen/cpu/Linker.h"
#include "frontend/export/CHeader.h"
#include "frontend/export/DriverObject.h"
#include "frontend/export/Image.h"
#include "frontend/export/Inference.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

namespace fs = std::filesystem;

namespace weft::library {
namespace {

/// Code reaches 2 GiB from itself.
constexpr std::size_t kMaxWeightBytes = 2'000'000'000;

/// What the header calls each function of the driver, after the prefix.
constexpr auto kFunctions =
    std::to_array<std::pair<std::string_view, std::string_view>>({
        {"run", "weftRun"},
        {"message", "weftMessage"},
        {"start_threads", "weftStartThreads"},
        {"stop_threads", "weftStopThreads"},
        {"input", "weftInput"},
        {"output", "weftOutput"},
        {"workspace_bytes", "weftWorkspaceBytes"},
    });

/// The file of a system library that Weft itself runs on.
std::string pathOf(const char *library) {
  std::unique_ptr<void, int (*)(void *)> handle(dlopen(library, RTLD_LAZY),
                                                dlclose);
  const link_map *loaded = nullptr;
  if (!handle || dlinfo(handle.get(), RTLD_DI_LINKMAP, &loaded) != 0)
    fail(ErrorCode::NotFound, "cannot find {} to link with: {}", library,
         dlerror());
  return loaded->l_name;
}

std::vector<std::string> linkerOptions(const std::string &prefix) {
  // Only the prefixed names are seen from outside, so libraries cannot clash.
  std::vector<std::string> options = {"--exclude-libs=ALL", "--no-undefined",
                                      "--as-needed"};
  for (auto [name, own] : kFunctions)
    options.push_back(fmt::format("--defsym={}_{}={}", prefix, name, own));
  // libgcc converts f16 for targets that have no instruction for it.
  for (const char *library : {LIBC_SO, LIBM_SO, LIBGCC_S_SO})
    options.push_back(pathOf(library));
  return options;
}

void requireFixedWeights(const TracedGraph &traced) {
  encodeForInference(traced, "a library");
  std::size_t bytes = 0;
  for (const NamedArray &variable : traced.state)
    bytes += variable.array.bytes().size();
  if (bytes > kMaxWeightBytes)
    fail(ErrorCode::ResourceExhausted,
         "a library holds 2 GB of weights, and this model has {} bytes", bytes);
}

void requireOwnHeader(const fs::path &header) {
  std::error_code missing;
  if (fs::is_regular_file(header, missing) &&
      InputFile(header).readUpTo(kHeaderMark.size()) != kHeaderMark)
    fail(ErrorCode::InvalidArgument,
         "the library's header would replace {}, which Weft did not write; "
         "choose another name",
         header.string());
}

} // namespace

fs::path headerBeside(const fs::path &library) {
  return fs::path(library).replace_extension(".h");
}

void checkWritable(const fs::path &path, const TracedGraph &graph) {
  if (!graph.request.target.starts_with("cpu"))
    fail(ErrorCode::Unsupported,
         "a library runs on a CPU, and not on {}; a .weft program runs on both",
         graph.request.target);
  if (codegen::cpu::Target::named(graph.request.target).isForeign())
    fail(ErrorCode::Unsupported,
         "a library is linked with this machine's C library, so it cannot be "
         "for {}; a .weft program can",
         graph.request.target);
  if (path.extension() == ".h")
    fail(ErrorCode::InvalidArgument, "{} is the name of the library's header",
         path.string());
  requireFixedWeights(graph);
  requireOwnHeader(headerBeside(path));
  weft::checkWritable(path);
  weft::checkWritable(headerBeside(path));
}

void write(const fs::path &path, const TracedGraph &graph,
           const ModelDetails &details, const std::string &prefix) {
  if (!prefix.empty() && identifierFor(prefix) != prefix)
    fail(ErrorCode::InvalidArgument,
         "the prefix {:?} must start with a letter, and have only letters, "
         "digits and _",
         prefix);
  checkWritable(path, graph);
  std::string stem =
      prefix.empty() ? identifierFor(path.stem().native()) : prefix;

  Unlinked program = compileUnlinked(graph.request);
  auto &[executable, objects, prepared] = program;
  Image image = imageOf(program, graph.state);
  // Its own variables must be within its reach, and so before the zeros.
  objects.emplace_back(driverObject());
  objects.push_back(dataObject(
      program, image, codegen::cpu::Target::named(graph.request.target)));
  writeFile(path, codegen::cpu::link(objects, linkerOptions(stem)));
  writeFile(headerBeside(path), headerFor(stem, describe(executable),
                                          image.workspaceBytes, details));
}

} // namespace weft::library
