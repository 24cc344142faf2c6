// Teaches a model which points lie inside a circle, through the C API.
//
//   weft new mlp --input 2 --classes 2 -o mlp.json
//   train_from_c mlp.json trained.keras
//
// With a compiled step it needs only the runtime, and loads no compiler:
//
//   weft compile mlp.json --train --batch 32 -o step.weft
//   train_from_c step.weft trained.weft

#include <weft/c_api.h>

#include <stdio.h>
#include <stdlib.h>

enum { BATCH = 32, STEPS = 1000 };

static float points[BATCH][2];
static int32_t inside[BATCH];

static void drawBatch(void) {
  for (int i = 0; i < BATCH; ++i) {
    float x = points[i][0] = (float)(4.0 * rand() / RAND_MAX - 2);
    float y = points[i][1] = (float)(4.0 * rand() / RAND_MAX - 2);
    inside[i] = x * x + y * y < 2.5f;
  }
}

static void check(weft_status status) {
  if (status != WEFT_OK) {
    fprintf(stderr, "%s\n", weft_last_error());
    exit(EXIT_FAILURE);
  }
}

static void reportAccuracy(weft_model *model, const DLTensor *input) {
  DLManagedTensor *output;
  drawBatch();
  check(weft_run(model, input, 1, &output, 1));
  const float *scores = output->dl_tensor.data;
  int right = 0;
  for (int i = 0; i < BATCH; ++i)
    right += (scores[2 * i + 1] > scores[2 * i]) == inside[i];
  printf("%d of %d new points are right\n", right, BATCH);
  output->deleter(output);
}

int main(int argc, char **argv) {
  if (argc != 3) {
    fprintf(stderr, "usage: train_from_c MODEL OUT\n");
    return 2;
  }
  const char *options[] = {"train=true", NULL};
  weft_model *model;
  check(weft_load(argv[1], options, &model));

  // Weft reads the arrays where they lie, so these serve for every step.
  int64_t shape[] = {BATCH, 2};
  const DLTensor batch[] = {
      {.data = points,
       .device = {kDLCPU, 0},
       .ndim = 2,
       .dtype = {kDLFloat, 32, 1},
       .shape = shape},
      {.data = inside,
       .device = {kDLCPU, 0},
       .ndim = 1,
       .dtype = {kDLInt, 32, 1},
       .shape = shape},
  };
  for (int step = 0; step <= STEPS; ++step) {
    float loss;
    drawBatch();
    check(weft_step(model, batch, 2, &loss));
    if (step % 250 == 0)
      printf("step %d: loss %.4f\n", step, loss);
  }
  check(weft_save(model, argv[2]));

  // A compiled step only trains, and so has no outputs.
  size_t outputs;
  check(weft_count_ports(model, WEFT_OUTPUTS, &outputs));
  if (outputs > 0)
    reportAccuracy(model, &batch[0]);
  weft_free(model);
  return 0;
}
