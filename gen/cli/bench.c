#include "bench/bench.h"
#include "cli/command.h"
#include "emit/manifest.h"

// The order of the text's columns.
static const Spacing kShownSpacings[kSpacings] = {SPACING_NONE, SPACING_BETWEEN};

// Here, as in a BenchResult, 0 stands for a figure that was not measured.
static double tera_per_second(double amount, const KernelTime *time) {
  const double microseconds = time->microseconds[SPACING_NONE];
  return microseconds > 0 ? amount / microseconds / 1e6 : 0;
}

static double ratio_of(const BenchResult *result, const KernelTime *time, Spacing spacing) {
  const double baseline = result->baseline_microseconds[spacing];
  return baseline > 0 ? baseline / time->microseconds[spacing] : 0;
}

static void print_figure(int width, int decimals, double figure) {
  if (figure > 0)
    printf(" %*.*f", width, decimals, figure);
  else
    printf(" %*s", width, "-");
}

enum { kTimeWidth = 11, kRateWidth = 7, kRatioWidth = 6 };

static void print_heading(const Device *device, const CublasLt *cublaslt) {
  printf("%s, cuBLASLt %s. A ratio above 1 means that tilegen is faster.\n", device->name,
         cublaslt_version(cublaslt));
  printf("%37s %-46s %s\n", "", "----- behind itself -----", "-- between other kernels --");
  printf("%-16s %-20s %*s %*s %*s %*s %*s %*s %*s %*s  %s\n", "operation", "size", kTimeWidth, "us",
         kRateWidth, "TFLOP/s", kRateWidth, "TB/s", kTimeWidth, "cuBLASLt us", kRatioWidth, "ratio",
         kTimeWidth, "us", kTimeWidth, "cuBLASLt us", kRatioWidth, "ratio", "kernel");
}

static void print_row(const Catalog *catalog, const Size *size, const BenchResult *result,
                      const KernelTime *time) {
  const Kernel *kernel = &catalog->kernels[time->pick.kernel];
  printf("%-16s %-20s", kernel->plan.operation->name, size->text);
  for (int i = 0; i < kSpacings; ++i) {
    const Spacing spacing = kShownSpacings[i];
    print_figure(kTimeWidth, /*decimals=*/2, time->microseconds[spacing]);
    if (spacing == SPACING_NONE) {
      print_figure(kRateWidth, /*decimals=*/1, tera_per_second(result->flops, time));
      print_figure(kRateWidth, /*decimals=*/2, tera_per_second(result->bytes, time));
    }
    print_figure(kTimeWidth, /*decimals=*/2, result->baseline_microseconds[spacing]);
    print_figure(kRatioWidth, /*decimals=*/3, ratio_of(result, time, spacing));
  }
  printf("  %s%s%s\n", kernel->name,
         variant_describe(time->pick.device->runner->arena, &kernel->plan, time->pick.variant),
         time->selected && result->kernel_count > 1 ? " (selected)" : "");
  fflush(stdout);
}

static const char *spacing_name(Spacing spacing) {
  return spacing == SPACING_NONE ? "behind itself" : "between other kernels";
}

// For a fused operation, the row has only the fastest route's time. This prints each route's.
static void print_routes(const BenchResult *result, Spacing spacing) {
  if (result->bare_microseconds[spacing] == 0)
    return;
  printf("  cuBLASLt us %s: bare GEMM %.2f", spacing_name(spacing),
         result->bare_microseconds[spacing]);
  for (const RouteTime *route = result->routes; route < result->routes + result->route_count;
       ++route)
    if (route->microseconds[spacing] > 0)
      printf("; %s %.2f", route->name, route->microseconds[spacing]);
  printf("\n");
}

static json_t *describe_figure(double figure) {
  return figure > 0 ? json_real(figure) : json_null();
}

static json_t *describe_row(const Catalog *catalog, const Size *size, const BenchResult *result,
                            const KernelTime *time) {
  const Kernel *kernel = &catalog->kernels[time->pick.kernel];
  const LauncherVariant *variant = &time->pick.variant;
  // clang-format off
  json_t *row = json_pack("{ss ss sI sI sI sI ss s[ii] si si sb so so so so so so so so}",
      "operation", kernel->plan.operation->name,
      "size", size->text,
      "m", size->m,
      "n", size->n,
      "k", size->k,
      "batch", size->batch,
      "kernel", kernel->name,
      "cluster", variant->cluster_m, variant->cluster_n,
      "splits", variant->splits,
      "slices", variant->slices,
      "selected", time->selected,
      "us", describe_figure(time->microseconds[SPACING_NONE]),
      "tflops", describe_figure(tera_per_second(result->flops, time)),
      "tb_per_s", describe_figure(tera_per_second(result->bytes, time)),
      "cublaslt_us", describe_figure(result->baseline_microseconds[SPACING_NONE]),
      "ratio", describe_figure(ratio_of(result, time, SPACING_NONE)),
      "us_between", describe_figure(time->microseconds[SPACING_BETWEEN]),
      "cublaslt_us_between", describe_figure(result->baseline_microseconds[SPACING_BETWEEN]),
      "ratio_between", describe_figure(ratio_of(result, time, SPACING_BETWEEN)));
  // clang-format on
  if (!kernel->plan.operation->fused)
    return row;
  json_t *routes = json_array();
  for (const RouteTime *route = result->routes; route < result->routes + result->route_count;
       ++route)
    json_array_append_new(routes, json_pack("{ss so so}", "route", route->name, "us",
                                            describe_figure(route->microseconds[SPACING_NONE]),
                                            "us_between",
                                            describe_figure(route->microseconds[SPACING_BETWEEN])));
  json_object_set_new(row, "bare_us", describe_figure(result->bare_microseconds[SPACING_NONE]));
  json_object_set_new(row, "bare_us_between",
                      describe_figure(result->bare_microseconds[SPACING_BETWEEN]));
  json_object_set_new(row, "routes", routes);
  return row;
}

// Accumulates the geometric mean of the selected kernels' ratios.
typedef struct {
  double log_sum;
  int count;
} Geomean;

static void add_ratios(const BenchResult *result, const KernelTime *time,
                       Geomean geomeans[kSpacings]) {
  for (Spacing spacing = 0; spacing < kSpacings; ++spacing) {
    const double ratio = ratio_of(result, time, spacing);
    if (ratio > 0) {
      geomeans[spacing].log_sum += log(ratio);
      ++geomeans[spacing].count;
    }
  }
}

// Appends its results to the JSON array `rows`, or prints them if that is null.
static bool bench_operation(Timer *timer, CublasLt *cublaslt, const Options *options, int index,
                            json_t *rows, Geomean geomeans[kSpacings]) {
  static const Size kDefaultSize = {
      .m = 4096, .n = 4096, .k = 4096, .batch = 1, .text = "4096x4096x4096"};
  const Device *device = &timer->gpu->device;
  const Runner *runner = device->runner;
  const Operation *op = &runner->catalog->config.operations[index];
  const Size *sizes = options->size_count ? options->sizes
                      : op->size_count    ? op->sizes
                                          : &kDefaultSize;
  const int count = options->size_count ? options->size_count : op->size_count ? op->size_count : 1;
  bool ok = true;
  for (const Size *size = sizes; size < sizes + count && !device->lost; ++size) {
    BenchResult result;
    if (!bench_size(timer, cublaslt, index, *size, options->all, &result)) {
      fprintf(stderr, "tilegen: %s at %s: %s\n", op->name, size->text, runner->error);
      ok = false;
      continue;
    }
    for (const RouteTime *route = result.routes; route < result.routes + result.route_count;
         ++route) {
      if (route->fault && op->fused)
        fprintf(stderr, "tilegen: %s at %s leaves out the route \"%s\", because of cuBLASLt: %s\n",
                op->name, size->text, route->name, route->fault);
      else if (route->fault)
        fprintf(stderr, "tilegen: %s at %s has no ratio, because of cuBLASLt: %s\n", op->name,
                size->text, route->fault);
    }
    for (int i = 0; i < result.kernel_count; ++i) {
      if (result.kernels[i].selected)
        add_ratios(&result, &result.kernels[i], geomeans);
      if (rows)
        json_array_append_new(rows,
                              describe_row(runner->catalog, size, &result, &result.kernels[i]));
      else
        print_row(runner->catalog, size, &result, &result.kernels[i]);
    }
    for (int i = 0; !rows && i < kSpacings; ++i)
      print_routes(&result, kShownSpacings[i]);
  }
  return ok;
}

ExitStatus command_bench(Runner *runner, const Options *options) {
  runner->skips_spares = !options->all;
  Device *device = gpu_open(runner);
  if (!device)
    return command_fail(runner);
  command_warn_of_card(runner, &device->limits);
  Timer timer;
  CublasLt *cublaslt =
      timer_open(&timer, (Gpu *)device, options->quick) ? cublaslt_open((Gpu *)device) : NULL;
  if (!cublaslt) {
    device->close(device);
    return command_fail(runner);
  }
  json_t *rows = options->json ? json_array() : NULL;
  if (!rows)
    print_heading(device, cublaslt);
  bool ok = true;
  Geomean geomeans[kSpacings] = {0};
  for (int i = 0; i < runner->catalog->config.operation_count; ++i)
    ok &= bench_operation(&timer, cublaslt, options, i, rows, geomeans);
  for (int i = 0; !rows && i < kSpacings; ++i) {
    const Geomean *geomean = &geomeans[kShownSpacings[i]];
    if (geomean->count > 1)
      printf("The geometric mean of %d ratios %s is %.3f.\n", geomean->count,
             spacing_name(kShownSpacings[i]), exp(geomean->log_sum / geomean->count));
  }
  if (rows) {
    json_t *document = json_pack("{ss ss so}", "device", device->name, "cublaslt",
                                 cublaslt_version(cublaslt), "results", rows);
    manifest_write(document, stdout);
    json_decref(document);
  }
  cublaslt_close(cublaslt);
  device->close(device);
  return ok ? EXIT_OK : EXIT_FAILED;
}
