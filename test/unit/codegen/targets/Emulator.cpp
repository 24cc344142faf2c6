// The runtime needs Protobuf, which Debian's cross-compilers lack. The driver
// of exported libraries runs the same commands, and needs only the C library.

#include "test/unit/codegen/targets/Emulator.h"

#include "codegen/ForExport.h"
#include "codegen/cpu/Linker.h"
#include "frontend/export/Image.h"
#include "runtime/Fail.h"
#include "runtime/Files.h"
#include "test/unit/runtime/transports/Processes.h"

#include <fstream>
#include <map>

namespace weft::test {
namespace {

using codegen::cpu::Target;

const std::map<std::string, std::string> kProcessors = {
    {"cpu:aarch64", "cortex-a53"},
    {"cpu:x86-64", "Opteron_G1"},
    {"cpu:x86-64-v2", "Nehalem"},
    {"cpu:x86-64-v3", "Haswell"},
};

std::string linkLibrary(Unlinked code, const Target &target,
                        const std::filesystem::path &driver) {
  // A library's variables are read-only, so they are passed as inputs.
  for (proto::Value &argument : *code.executable.mutable_arguments())
    argument.set_role(proto::Value::DATA);
  code.objects.push_back(
      library::dataObject(code, library::imageOf(code, {}), target));
  code.objects.push_back(readFile(driver));
  return codegen::cpu::link(code.objects);
}

} // namespace

std::vector<Array> emulate(const CompileRequest &request,
                           std::span<const Array> arguments, int threads) {
  Target target = Target::named(request.target);
  std::string architecture = target.triple.substr(0, target.triple.find('-'));
  std::string guest = GUESTS "/" + architecture;
  Unlinked code = compileUnlinked(request);
  std::vector<Array> buffers(arguments.begin(), arguments.end());
  for (const proto::Value &result : code.executable.results()) {
    buffers.push_back(Array::uninitialized(typeOf(result)));
    // An element that no kernel writes is seen, as a NaN or a -1.
    std::ranges::fill(buffers.back().bytes(), std::byte{0xFF});
  }

  TempDir folder;
  writeFile(folder / "code.so",
            linkLibrary(std::move(code), target, guest + ".o"));
  std::vector<std::string> command = {"qemu-" + architecture, "-cpu",
                                      kProcessors.at(request.target)};
  if (target.isForeign())
    command.insert(command.end(),
                   {"-L", fmt::format("/usr/{}-linux-gnu", architecture)});
  command.insert(command.end(),
                 {guest, folder / "code.so", std::to_string(threads),
                  std::to_string(arguments.size())});
  auto fileOf = [&](std::size_t i) { return folder / std::to_string(i); };
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    std::ofstream(fileOf(i)) << asChars(buffers[i].bytes());
    command.push_back(fileOf(i));
  }

  if (Process qemu(command); qemu.status() != 0)
    fail(ErrorCode::Internal, "qemu ended with {}: {}", qemu.status(),
         qemu.output());
  for (std::size_t i = 0; i < buffers.size(); ++i)
    std::ranges::copy(readFile(fileOf(i)),
                      reinterpret_cast<char *>(buffers[i].bytes().data()));
  return {buffers.begin() + std::ssize(arguments), buffers.end()};
}

} // namespace weft::test
