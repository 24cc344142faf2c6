#include "frontend/export/CHeader.h"

#include "runtime/Memory.h"
#include "runtime/standalone/Image.h"

#include "llvm/ADT/StringExtras.h"

#include <fmt/ranges.h>

namespace weft::library {
namespace {

constexpr std::string_view kTemplate =
    R"({mark} It declares a model, compiled for {target}. */
#ifndef {P}_WEFT_H
#define {P}_WEFT_H

#include <stddef.h>
#include <stdint.h>

/* Tensors are dense and row-major. A bool is a byte that holds 0 or 1, and an
   f16 or a bf16 is its 16 bits. */
{tensors}
/* The model was trained on its data times the scale, plus the offset. The
   caller applies both. */
#define {P}_SCALE ({scale:#})
#define {P}_OFFSET ({offset:#})
{lists}
#define {P}_WORKSPACE_BYTES {workspace}

/* What {p}_run returns. Each of the model's checks has a status of its own,
   from {P}_CHECK_FAILED upwards. */
#define {P}_OK {ok}
#define {P}_NULL_ARGUMENT {null}
#define {P}_OUT_OF_MEMORY {memory}
#define {P}_UNSUPPORTED_CPU {cpu}
#define {P}_CHECK_FAILED {check}

#ifdef __cplusplus
extern "C" {{
#endif

typedef struct {p}_threads {p}_threads;

/* Computes the outputs, which may overlap nothing else. Threads may call it at
   once, each with a workspace of its own.
   `workspace` is {P}_WORKSPACE_BYTES of any memory, or NULL to allocate that
   for the call. With NULL for `threads`, the caller does all the work. */
int {p}_run(const void *const *inputs, void *const *outputs, void *workspace,
    {p}_threads *threads);

/* What a status means. The text lasts as long as the library. */
const char *{p}_message(int status);

/* Threads to share the work of a run: `count` of them, with the caller. Their
   number never changes a result. Gives NULL if there is no memory. */
{p}_threads *{p}_start_threads(int count);
void {p}_stop_threads({p}_threads *threads);

/* What the macros say, for programs that load the library as they run. */
typedef struct {p}_tensor {{
  const char *name;
  const char *dtype; /* As in "f32". */
  int rank;
  const int64_t *shape;
  size_t bytes;
}} {p}_tensor;

/* These give 1 and fill in `tensor`, or give 0 if there is no such one. */
int {p}_input(int index, {p}_tensor *tensor);
int {p}_output(int index, {p}_tensor *tensor);
size_t {p}_workspace_bytes(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

/// Users' names appear in the header only as string literals.
std::string literalFor(std::string_view text) {
  std::string literal = "\"";
  for (char c : text)
    if (llvm::isAlnum(c) ||
        std::string_view(" _-./:").find(c) != std::string_view::npos)
      literal += c;
    else
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  return literal + '"';
}

std::string typeInC(DType dtype) {
  if (dtype == DType::F32 || dtype == DType::F64)
    return dtype == DType::F32 ? "float" : "double";
  return fmt::format("{}int{}_t",
                     info(dtype).kind == DTypeKind::Signed ? "" : "u",
                     8 * info(dtype).bytes);
}

std::string macrosFor(const std::string &stem, const std::vector<Port> &ports) {
  std::string text = fmt::format("\n#define {}_COUNT {}\n", stem, ports.size());
  for (std::size_t i = 0; i < ports.size(); ++i) {
    const auto &[name, type] = ports[i];
    text += fmt::format("/* {1} */\n"
                        "#define {0}_NAME {2}\n"
                        "#define {0}_TYPE {3}\n"
                        "#define {0}_ELEMENTS {4}\n",
                        fmt::format("{}_{}", stem, i), type.str(),
                        literalFor(name), typeInC(type.dtype),
                        byteSize(type) / info(type.dtype).bytes);
  }
  return text;
}

std::string listFor(const std::string &stem,
                    const std::vector<std::string> &names) {
  if (names.empty())
    return "";
  std::vector<std::string> literals;
  std::ranges::transform(names, std::back_inserter(literals), literalFor);
  return fmt::format("\n#define {0}_COUNT {1}\n"
                     "#define {0}_NAMES {{ \\\n  {2} }}\n",
                     stem, names.size(), fmt::join(literals, ", \\\n  "));
}

} // namespace

std::string identifierFor(std::string_view text) {
  std::string name = text.empty() || !llvm::isAlpha(text[0]) ? "model_" : "";
  for (char c : text)
    name += llvm::isAlnum(c) ? c : '_';
  return name;
}

std::string headerFor(const std::string &prefix, const ProgramInfo &program,
                      std::int64_t workspaceBytes,
                      const ModelDetails &details) {
  using fmt::arg;
  using enum standalone::Status;
  std::string capitals = llvm::StringRef(prefix).upper();
  return fmt::format(
      fmt::runtime(kTemplate), arg("mark", kHeaderMark), arg("p", prefix),
      arg("P", capitals), arg("target", program.target),
      arg("tensors", macrosFor(capitals + "_INPUT", program.inputs) +
                         macrosFor(capitals + "_OUTPUT", program.outputs)),
      arg("scale", details.scaling.scale),
      arg("offset", details.scaling.offset),
      arg("lists", listFor(capitals + "_CLASS", details.classes) +
                       listFor(capitals + "_COLUMN", details.columnNames)),
      arg("workspace", workspaceBytes), arg("ok", +Ok),
      arg("null", +NullArgument), arg("memory", +OutOfMemory),
      arg("cpu", +UnsupportedCpu), arg("check", +FirstFailedCheck));
}

} // namespace weft::library
