/* Fits many strokes with curve-fit-nd, so that no Python stands between its calls. */
#include <stdlib.h>
#include <string.h>
#include "curve_fit_nd.h"

/* Unless `knots` is null, copies there each stroke's knots, of six numbers each. */
void fit_all(const double *points, const long *bounds, const double *tolerances, long strokes,
             long *counts, double *knots) {
  for (long i = 0; i < strokes; i++) {
    double *fitted;
    unsigned count;
    curve_fit_cubic_to_points_db(points + 2 * bounds[i], bounds[i + 1] - bounds[i], 2,
                                 tolerances[i], 0, NULL, 0, &fitted, &count, NULL, NULL, NULL);
    counts[i] = count;
    if (knots) {
      memcpy(knots, fitted, 6 * count * sizeof(double));
      knots += 6 * count;
    }
    free(fitted);
  }
}
