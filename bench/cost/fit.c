// Levenberg-Marquardt on the logarithms of the weights, which keeps them positive. A sample's loss
// has three parts, all in logarithms of times:
//
// - The time that a selection loses against the fastest default, and its square, since one bad
//   selection is worse than many near ones. To give that a slope, a variant is taken to be selected
//   with a probability that falls as its estimate rises.
// - The squared errors of the faster variants' estimates, about their mean. This makes use of every
//   time that was measured, and keeps the estimate good for the kernels that `tune` searches.
// - The square of that mean, so that an estimate stays a time.
#include "fit.h"

#include <math.h>

#include "base/parallel.h"

// A variant whose estimate is higher by this much is e times less likely to be selected.
static const double kSelectionScale = 0.012;
// The error of a variant that is slower by this much counts e times less.
static const double kRelevanceScale = 0.2;
static const double kLostSquareFactor = 8, kSpreadFactor = 20, kMeanFactor = 4;
// Holds a weight near its start where the samples say little about it.
static const double kPriorFactor = 3e-3;

// The loss with its slopes and an approximation of its curvature, which is positive semidefinite.
typedef struct {
  double loss, slopes[kWeightCount], curvature[kWeightCount][kWeightCount];
} Quadratic;

typedef struct {
  double estimate;             // its logarithm
  double slopes[kWeightCount]; // of that
} Point;

typedef struct {
  const Sample **samples;
  Point **points; // for each time of each sample
  int count;
  CostWeights start;
  bool idle[kWeightCount]; // no estimate depends on it
  int changed;             // the weight whose slopes are being found
} Fit;

static const double kSlopeStep = 0.02; // wide enough to see past the estimate's small kinks

static void find_estimates(void *context, int index) {
  const Fit *fit = context;
  for (int i = 0; i < fit->samples[index]->count; ++i)
    fit->points[index][i].estimate = log(estimate_microseconds(fit->samples[index], i));
}

static void find_slopes(void *context, int index) {
  const Fit *fit = context;
  for (int i = 0; i < fit->samples[index]->count; ++i) {
    Point *point = &fit->points[index][i];
    point->slopes[fit->changed] =
        (log(estimate_microseconds(fit->samples[index], i)) - point->estimate) / kSlopeStep;
  }
}

static bool has_slope(const Fit *fit, int weight) {
  for (int i = 0; i < fit->count; ++i)
    for (int j = 0; j < fit->samples[i]->count; ++j)
      if (fit->points[i][j].slopes[weight] != 0)
        return true;
  return false;
}

// Adds a term with this slope and curvature along `direction`.
static void add_term(Quadratic *sum, const double *direction, double slope, double curvature) {
  for (int i = 0; i < kWeightCount; ++i) {
    if (direction[i] == 0)
      continue;
    sum->slopes[i] += slope * direction[i];
    for (int j = 0; j <= i; ++j)
      sum->curvature[i][j] += curvature * direction[i] * direction[j];
  }
}

// The mean of the points, by shares that it first scales to a sum of 1.
static Point mean_point(const Point *points, double *shares, int count) {
  double total = 0;
  for (int i = 0; i < count; ++i)
    total += shares[i];
  Point mean = {0};
  for (int i = 0; i < count; ++i) {
    shares[i] /= total;
    mean.estimate += shares[i] * points[i].estimate;
    for (int j = 0; j < kWeightCount; ++j)
      mean.slopes[j] += shares[i] * points[i].slopes[j];
  }
  return mean;
}

// Adds a term in the point's distance from the mean, unless it is too small to matter.
static void add_relative_term(Quadratic *sum, const Point *point, const Point *mean, double slope,
                              double curvature) {
  static const double kNegligible = 1e-5;
  if (curvature < kNegligible)
    return;
  double direction[kWeightCount];
  for (int i = 0; i < kWeightCount; ++i)
    direction[i] = point->slopes[i] - mean->slopes[i];
  add_term(sum, direction, slope, curvature);
}

static double selection_loss(double microseconds, double fastest) {
  const double lost = log(microseconds / fastest);
  return lost + kLostSquareFactor * lost * lost;
}

static void add_selection(Arena *arena, const Sample *sample, const Point *points, Quadratic *sum) {
  double fastest = INFINITY, cheapest = INFINITY;
  for (int i = 0; i < sample->count; ++i) {
    if (sample_is_default(sample, i)) {
      fastest = fmin(fastest, sample->times[i].microseconds);
      cheapest = fmin(cheapest, points[i].estimate);
    }
  }
  if (isinf(fastest))
    return;
  double *chances = ARENA_ARRAY(arena, double, sample->count);
  for (int i = 0; i < sample->count; ++i)
    if (sample_is_default(sample, i))
      chances[i] = exp((cheapest - points[i].estimate) / kSelectionScale);
  const Point mean = mean_point(points, chances, sample->count);
  double loss = 0;
  for (int i = 0; i < sample->count; ++i)
    loss += chances[i] * selection_loss(sample->times[i].microseconds, fastest);
  sum->loss += loss;
  for (int i = 0; i < sample->count; ++i) {
    const double excess = selection_loss(sample->times[i].microseconds, fastest) - loss;
    const double slope = -chances[i] * excess / kSelectionScale;
    add_relative_term(sum, &points[i], &mean, slope, fabs(slope) / kSelectionScale);
  }
}

static void add_errors(Arena *arena, const Sample *sample, const Point *points, Quadratic *sum) {
  double *shares = ARENA_ARRAY(arena, double, sample->count);
  for (int i = 0; i < sample->count; ++i)
    shares[i] = pow(sample->times[i].microseconds, -1 / kRelevanceScale);
  const Point mean = mean_point(points, shares, sample->count);
  double mean_error = mean.estimate;
  for (int i = 0; i < sample->count; ++i)
    mean_error -= shares[i] * log(sample->times[i].microseconds);
  sum->loss += kMeanFactor * mean_error * mean_error;
  add_term(sum, mean.slopes, 2 * kMeanFactor * mean_error, 2 * kMeanFactor);
  for (int i = 0; i < sample->count; ++i) {
    const double error = points[i].estimate - log(sample->times[i].microseconds) - mean_error;
    const double factor = kSpreadFactor * shares[i];
    sum->loss += factor * error * error;
    add_relative_term(sum, &points[i], &mean, 2 * factor * error, 2 * factor);
  }
}

// Without `with_slopes`, only the result's loss has a meaning.
static Quadratic evaluate(Fit *fit, const CostWeights *weights, bool with_slopes) {
  estimates_set_weights(weights);
  parallel_for(fit->count, find_estimates, fit, /*progress=*/NULL);
  for (fit->changed = 0; with_slopes && fit->changed < kWeightCount; ++fit->changed) {
    if (fit->idle[fit->changed])
      continue;
    CostWeights nudged = *weights;
    nudged.of[fit->changed] *= exp(kSlopeStep);
    estimates_set_weights(&nudged);
    parallel_for(fit->count, find_slopes, fit, /*progress=*/NULL);
    fit->idle[fit->changed] = !has_slope(fit, fit->changed);
  }

  Quadratic sum = {0};
  Arena scratch = {0};
  for (int i = 0; i < fit->count; ++i) {
    add_selection(&scratch, fit->samples[i], fit->points[i], &sum);
    add_errors(&scratch, fit->samples[i], fit->points[i], &sum);
  }
  arena_free(&scratch);
  for (int i = 0; i < kWeightCount; ++i) {
    const double drift = weights->of[i] == 0 ? 0 : log(weights->of[i] / fit->start.of[i]);
    sum.loss += kPriorFactor * drift * drift;
    sum.slopes[i] += 2 * kPriorFactor * drift;
    sum.curvature[i][i] += 2 * kPriorFactor;
  }
  return sum;
}

// Goes to the minimum of the damped quadratic, by Cholesky's factorisation of its lower triangle.
static CostWeights take_step(CostWeights weights, Quadratic quadratic, double damping) {
  double(*lower)[kWeightCount] = quadratic.curvature;
  double *step = quadratic.slopes;
  for (int i = 0; i < kWeightCount; ++i) {
    lower[i][i] += damping;
    for (int j = 0; j <= i; ++j) {
      for (int k = 0; k < j; ++k)
        lower[i][j] -= lower[i][k] * lower[j][k];
      lower[i][j] = i == j ? sqrt(lower[i][i]) : lower[i][j] / lower[j][j];
    }
    for (int j = 0; j < i; ++j)
      step[i] -= lower[i][j] * step[j];
    step[i] /= lower[i][i];
  }
  for (int i = kWeightCount - 1; i >= 0; --i) {
    for (int j = i + 1; j < kWeightCount; ++j)
      step[i] -= lower[j][i] * step[j];
    step[i] /= lower[i][i];
    weights.of[i] *= exp(-step[i]);
  }
  return weights;
}

// Tries steps with more and more damping, until one lowers the loss. Returns by what share.
static double improve(Fit *fit, CostWeights *weights, double *damping) {
  enum { kMostTries = 10, kDampingFactor = 4 };
  const Quadratic here = evaluate(fit, weights, /*with_slopes=*/true);
  *damping /= kDampingFactor;
  for (int i = 0; i < kMostTries; ++i) {
    const CostWeights next = take_step(*weights, here, *damping);
    const double loss = evaluate(fit, &next, /*with_slopes=*/false).loss;
    if (loss < here.loss) {
      *weights = next;
      return 1 - loss / here.loss;
    }
    *damping *= kDampingFactor;
  }
  return 0;
}

void fit_weights(Samples samples) {
  enum { kMostSteps = 40 };
  static const double kFirstDampingPerSample = 0.01, kLeastGain = 1e-3;
  Arena arena = {0};
  Fit fit = {.samples = ARENA_ARRAY(&arena, const Sample *, samples.count),
             .points = ARENA_ARRAY(&arena, Point *, samples.count),
             .start = estimates_get_weights()};
  for (const Sample *sample = samples.items; sample < samples.items + samples.count; ++sample) {
    if (sample->held_out)
      continue;
    fit.samples[fit.count] = sample;
    fit.points[fit.count++] = ARENA_ARRAY(&arena, Point, sample->count);
  }
  CostWeights weights = fit.start;
  double damping = kFirstDampingPerSample * fit.count;
  for (int step = 0; step < kMostSteps; ++step)
    if (improve(&fit, &weights, &damping) < kLeastGain)
      break;
  estimates_set_weights(&weights);
  arena_free(&arena);
}
