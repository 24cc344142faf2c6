#include "runtime/Fail.h"
#include "tools/weft/Classes.h"
#include "tools/weft/Models.h"
#include "tools/weft/Output.h"
#include "tools/weft/OutputChecks.h"
#include "tools/weft/Scoring.h"
#include "tools/weft/SourceFiles.h"
#include "tools/weft/Sources.h"

namespace weft::cli {

/// With --metric there is something to report, even if the loss is unknown.
static std::vector<nn::Objective>
chooseObjectives(const ScoringOptions &options, const keras::ModelFile &file) {
  keras::ModelFile scored = withScoring(file, options);
  try {
    return scored.objectives();
  } catch (const Error &error) {
    if (options.metrics.empty() || !options.losses.empty())
      throw;
    fmt::print(stderr, "note: the loss is left out: {}\n", error.what());
    return withoutLoss(scored).objectives();
  }
}

static void evaluate(const EvalOptions &options, const Team &team) {
  if (options.model.profile)
    checkOutput(*options.model.profile, inputsOf(options.source));
  TrainedModel trained = loadTrained(options.model);
  std::vector<nn::Objective> objectives =
      chooseObjectives(options.scoring, trained.file);
  if (objectives.empty())
    fail(ErrorCode::InvalidArgument,
         "{} names no loss or metric; give one, as in --metric accuracy",
         options.model.path.string());

  data::Source source = openSource(options.source, trained, team);
  std::vector<nn::Score> scores =
      onData("evaluating", options.model, options.source, [&] {
        data::Dataset labelled =
            withLabelsFor(objectives, trained.file.model(), source).examples;
        return nn::evaluate(team.session, trained.file.model(), objectives,
                            labelled, options.source.batch, kNoLine);
      });
  if (!team.isChief())
    return;
  if (options.model.json)
    printJson(toJson(scores));
  else
    fmt::print("{}\n", formatScores(scores));
}

void evalCommand(const EvalOptions &options) {
  workInTeam(Purpose::Evaluation, options.model, options.team,
             std::bind_front(evaluate, options));
}

} // namespace weft::cli
