/* Small systems of equations. */
#pragma once

/* Replaces `x` by the solution of `matrix` times it = `x`. Only the lower triangle is read, and it
 * becomes its Cholesky factor. An unknown that the others already settle is left at zero. */
void linear_solve(double *x, double *matrix, int size);
