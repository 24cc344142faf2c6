#include "tools/weft/CheckpointWatch.h"

#include "frontend/checkpoint/Files.h"
#include "runtime/Fail.h"
#include "runtime/Timeouts.h"
#include "runtime/io/Scratch.h"
#include "tools/weft/Heartbeat.h"

namespace fs = std::filesystem;

namespace weft::cli {

using Clock = std::chrono::steady_clock;
using checkpoint::Contents;

/// A restart may take one deadline to find a lost chief, and one to meet again.
constexpr int kDeadlinesOfPatience = 5;
constexpr std::chrono::milliseconds kLocalPause(100), kRemotePause(1000);
/// So that a slow server, or a large damaged file, is mostly left alone.
constexpr int kPauseOverLook = 10;

/// The cache of remote files would keep a copy of every checkpoint for ever.
static Contents readUncached(const fs::path &path) {
  if (!isUrl(path.native()))
    return checkpoint::read(path);
  std::shared_ptr<ScratchFile> copy = Scratch().create(path);
  streamFile(path, [&](std::string_view piece, auto) {
    copy->append(std::as_bytes(std::span(piece)));
  });
  std::string alias = copy->alias();
  try {
    Contents contents = checkpoint::read(alias);
    contents.path = path;
    return contents;
  } catch (const Error &error) {
    std::string message = error.what();
    if (std::size_t at = message.find(alias); at != std::string::npos)
      message.replace(at, alias.size(), path.string());
    throw Error(error.code(), message);
  }
}

/// As when a file is pruned or replaced while it is read, or a server restarts.
static bool mayPass(const Error &error) {
  using enum ErrorCode;
  return error.code() == NotFound || error.code() == Io ||
         error.code() == Unavailable;
}

CheckpointWatch::CheckpointWatch(fs::path folder, std::string pattern,
                                 std::chrono::milliseconds deadline)
    : folder(std::move(folder)), pattern(std::move(pattern)),
      patience(kDeadlinesOfPatience * deadline) {}

CheckpointWatch::Listing CheckpointWatch::listing() const {
  std::optional<FileInfo> info = fileInfo(folder);
  if (!info)
    return {};
  if (!info->isFolder)
    fail(ErrorCode::InvalidArgument, "--checkpoint-dir: '{}' is not a folder",
         folder.string());
  Listing files;
  for (const FileInfo &entry : listFolder(folder))
    if (pattern.matches(fileName(entry.path)))
      files.emplace_back(entry.path, entry.size);
  return files;
}

std::optional<Contents> CheckpointWatch::readLatest() {
  Listing files = listing();
  if (files.empty()) {
    givenStep.reset();
    settled.clear();
  }
  if (files == settled)
    return std::nullopt;

  bool isSound = true;
  auto passOver = [&](const std::string &warning) {
    isSound = false;
    warnOnce(warning);
  };
  auto isOwn = std::bind_front(&checkpoint::Pattern::matches, &pattern);
  std::optional<Contents> latest;
  for (const auto &[path, step] : checkpoint::list(folder, isOwn, passOver))
    try {
      if (step != givenStep)
        latest = readUncached(path);
      givenStep = step;
      break;
    } catch (const Error &error) {
      if (error.code() != ErrorCode::InvalidArgument)
        throw;
      passOver(fmt::format("warning: {}; passing over it", error.what()));
    }
  settled = isSound ? files : Listing();
  return latest;
}

std::optional<Contents> CheckpointWatch::look() {
  obstacle.reset();
  try {
    return readLatest();
  } catch (const Error &error) {
    if (!mayPass(error))
      throw;
    obstacle = error.what();
    if (error.code() != ErrorCode::NotFound)
      warnOnce(fmt::format("warning: {}; trying again", error.what()));
    return std::nullopt;
  }
}

Contents CheckpointWatch::await() {
  std::optional<std::string> lastBeat;
  for (Clock::time_point heardAt = Clock::now();;) {
    Clock::time_point start = Clock::now();
    if (std::optional<Contents> latest = look())
      return std::move(*latest);
    // A live chief is of no use if its checkpoints can never be read.
    if (auto beat = obstacle ? std::nullopt : Heartbeat::read(folder);
        beat && std::exchange(lastBeat, beat) != beat)
      heardAt = Clock::now();
    if (start - heardAt > patience)
      giveUp();

    Clock::duration pause = std::max<Clock::duration>(
        isUrl(folder.native()) ? kRemotePause : kLocalPause,
        kPauseOverLook * (Clock::now() - start));
    std::this_thread::sleep_for(
        std::min<Clock::duration>(pause, patience / kDeadlinesOfPatience));
  }
}

void CheckpointWatch::warnOnce(const std::string &line) {
  if (warnings.insert(line).second)
    checkpoint::logToStderr(line);
}

void CheckpointWatch::giveUp() const {
  if (obstacle)
    fail(ErrorCode::Unavailable,
         "the evaluator has been unable to follow '{}' for {}: {}",
         folder.string(), inSeconds(patience), *obstacle);
  fail(ErrorCode::Unavailable,
       "the trainers are gone, or do not share '{}' with the evaluator: it has "
       "had no sign of them for {}, and {}; check that they run, and with the "
       "same --checkpoint-dir",
       folder.string(), inSeconds(patience),
       givenStep ? fmt::format("its latest whole checkpoint, of step {}, is "
                               "not the job's last",
                               *givenStep)
                 : "holds no whole checkpoint");
}

} // namespace weft::cli
