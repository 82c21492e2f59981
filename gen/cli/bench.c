#include "bench/bench.h"
#include "cli/command.h"
#include "emit/manifest.h"

static double tera_per_second(double amount, const KernelTime *time) {
  return amount / time->microseconds / 1e6;
}

static void print_row(const Catalog *catalog, const Size *size, const BenchResult *result,
                      const KernelTime *time) {
  const Kernel *kernel = &catalog->kernels[time->pick.kernel];
  printf("%-16s %-20s %10.2f %8.1f %6.2f ", kernel->plan.operation->name, size->text,
         time->microseconds, tera_per_second(result->flops, time),
         tera_per_second(result->bytes, time));
  if (result->baseline_microseconds == 0)
    printf("%11s %6s", "-", "-");
  else
    printf("%11.2f %6.3f", result->baseline_microseconds,
           result->baseline_microseconds / time->microseconds);
  printf("  %s%s%s\n", kernel->name,
         variant_describe(time->pick.device->runner->arena, &kernel->plan, time->pick.variant),
         time->selected && result->kernel_count > 1 ? " (selected)" : "");
  fflush(stdout);
}

// For a fused operation, the row has only the fastest route's time. This prints each route's.
static void print_routes(const BenchResult *result) {
  printf("  cuBLASLt us: bare GEMM %.2f", result->bare_microseconds);
  for (int i = 0; i < result->route_count; ++i)
    if (!result->routes[i].fault)
      printf("; %s %.2f", result->routes[i].name, result->routes[i].microseconds);
  printf("\n");
}

static json_t *describe_time(double microseconds) {
  return microseconds > 0 ? json_real(microseconds) : json_null();
}

static json_t *describe_row(const Catalog *catalog, const Size *size, const BenchResult *result,
                            const KernelTime *time) {
  const Kernel *kernel = &catalog->kernels[time->pick.kernel];
  const LauncherVariant *variant = &time->pick.variant;
  // clang-format off
  json_t *row = json_pack("{ss ss sI sI sI sI ss s[ii] si sb sf sf sf so so}",
      "operation", kernel->plan.operation->name,
      "size", size->text,
      "m", size->m,
      "n", size->n,
      "k", size->k,
      "batch", size->batch,
      "kernel", kernel->name,
      "cluster", variant->cluster_m, variant->cluster_n,
      "splits", variant->splits,
      "selected", time->selected,
      "us", time->microseconds,
      "tflops", tera_per_second(result->flops, time),
      "tb_per_s", tera_per_second(result->bytes, time),
      "cublaslt_us", describe_time(result->baseline_microseconds),
      "ratio", describe_time(result->baseline_microseconds / time->microseconds));
  // clang-format on
  if (!kernel->plan.operation->fused)
    return row;
  json_t *routes = json_array();
  for (int i = 0; i < result->route_count; ++i)
    json_array_append_new(routes, json_pack("{ss so}", "route", result->routes[i].name, "us",
                                            describe_time(result->routes[i].microseconds)));
  json_object_set_new(row, "bare_us", describe_time(result->bare_microseconds));
  json_object_set_new(row, "routes", routes);
  return row;
}

// Accumulates the geometric mean of the selected kernels' ratios.
typedef struct {
  double log_sum;
  int count;
} Geomean;

// Appends its results to the JSON array `rows`, or prints them if that is null.
static bool bench_operation(Gpu *gpu, CublasLt *cublaslt, const Options *options, int index,
                            json_t *rows, Geomean *geomean) {
  static const Size kDefaultSize = {
      .m = 4096, .n = 4096, .k = 4096, .batch = 1, .text = "4096x4096x4096"};
  const Runner *runner = gpu->device.runner;
  const Operation *op = &runner->catalog->config.operations[index];
  const Size *sizes = options->size_count ? options->sizes
                      : op->size_count    ? op->sizes
                                          : &kDefaultSize;
  const int count = options->size_count ? options->size_count : op->size_count ? op->size_count : 1;
  bool ok = true;
  for (const Size *size = sizes; size < sizes + count && !gpu->device.lost; ++size) {
    BenchResult result;
    if (!bench_size(gpu, cublaslt, index, *size, options->all, &result)) {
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
      if (result.kernels[i].selected && result.baseline_microseconds > 0) {
        geomean->log_sum += log(result.baseline_microseconds / result.kernels[i].microseconds);
        ++geomean->count;
      }
      if (rows)
        json_array_append_new(rows,
                              describe_row(runner->catalog, size, &result, &result.kernels[i]));
      else
        print_row(runner->catalog, size, &result, &result.kernels[i]);
    }
    if (!rows && result.bare_microseconds > 0)
      print_routes(&result);
  }
  return ok;
}

ExitStatus command_bench(Runner *runner, const Options *options) {
  runner->skips_spares = !options->all;
  Device *device = gpu_open(runner);
  if (!device)
    return command_fail(runner);
  command_warn_of_card(runner, &device->limits);
  CublasLt *cublaslt = cublaslt_open((Gpu *)device);
  if (!cublaslt) {
    device->close(device);
    return command_fail(runner);
  }
  json_t *rows = options->json ? json_array() : NULL;
  if (!rows)
    printf("%s, cuBLASLt %s. A ratio above 1 means that tilegen is faster.\n%-16s %-20s %10s %8s "
           "%6s %11s %6s  %s\n",
           device->name, cublaslt_version(cublaslt), "operation", "size", "us", "TFLOP/s", "TB/s",
           "cuBLASLt us", "ratio", "kernel");
  bool ok = true;
  Geomean geomean = {0};
  for (int i = 0; i < runner->catalog->config.operation_count; ++i)
    ok &= bench_operation((Gpu *)device, cublaslt, options, i, rows, &geomean);
  if (!rows && geomean.count > 1)
    printf("The geometric mean of %d ratios is %.3f.\n", geomean.count,
           exp(geomean.log_sum / geomean.count));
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
