"""What every layer uses: array types, errors, kernels, workers, time bins and safe files."""
